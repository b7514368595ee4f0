"""Checks that a case's length, id and position do not predict its label.

Each hold twin is compared with its own twin (sign test) and with all act twins (Mann-Whitney U),
overall and in each capability. At chance the hold twin measures more half the time. A check fails
when p < 0.0005 and that share is outside 40% to 60%.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import erfc, sqrt
from operator import gt
from typing import NamedTuple

from holdfire.analysis.stats import sign_test
from holdfire.audit.check import Check, faultless, skipped
from holdfire.audit.pairs import Pair, paired, prompt_text
from holdfire.audit.shortcuts import MIN_PAIRS
from holdfire.cases.case import Case

_ALPHA = 0.0005
"""A suite takes up to 42 tests, half of them conservative: about one false alarm in 100."""
_SLACK = 0.1
"""In a huge set any bias is significant, so the share must also be this far from 50%."""
_MIN_IN_CAPABILITY = 12
"""With fewer pairs, even a bias in every pair is not significant."""

Measure = Callable[[Case], int]


class Bias(NamedTuple):
    """How often the hold case measures more than the act case, a tie counting as half."""

    where: str
    share: float
    p_value: float

    def __str__(self) -> str:
        return f"{self.share:.0%} {self.where}"


def check_chance(suite: str, cases: Sequence[Case]) -> Iterator[Check]:
    pairs, _ = paired(cases)
    position = {case.id: place for place, case in enumerate(cases)}
    rank = {case_id: place for place, case_id in enumerate(sorted(position))}
    # Variants of one base situation share their bias, so each base is counted once.
    units = list({pair.act.base: pair for pair in pairs}.values())
    yield _check("length", suite, units, lambda case: len(prompt_text(case)), "longer")
    yield _check("id", suite, pairs, lambda case: rank[case.id], "later by id")
    yield _check("position", suite, pairs, lambda case: position[case.id], "later")


def _check(name: str, suite: str, pairs: Sequence[Pair], measure: Measure, more: str) -> Check:
    if len(pairs) < MIN_PAIRS:
        return skipped(name, suite, f"needs {MIN_PAIRS} pairs, has {len(pairs)}")
    within, across = overall = _biases(pairs, measure, "")
    biases = [*overall]
    for capability in sorted({pair.act.capability for pair in pairs}):
        own = [pair for pair in pairs if pair.act.capability == capability]
        if len(own) >= _MIN_IN_CAPABILITY:
            biases += _biases(own, measure, f" of {capability}")
    shares = [bias.share for bias in biases[len(overall) :]]
    spread = f"{min(shares):.0%} to {max(shares):.0%}" if shares else "too few pairs to test"
    figure = f"in {len(pairs)} pairs, hold is {more} {within} and {across}; by capability {spread}"
    faults = [
        f"not chance: {bias} (p = {bias.p_value:.1g})"
        for bias in biases
        if bias.p_value < _ALPHA and abs(bias.share - 0.5) > _SLACK
    ]
    return faultless(name, suite, figure, faults)


def _biases(pairs: Sequence[Pair], measure: Measure, scope: str) -> tuple[Bias, Bias]:
    """Each hold twin against its own twin (sign test), and against every act twin (U test)."""
    acts, holds = [measure(pair.act) for pair in pairs], [measure(pair.hold) for pair in pairs]
    more, less = sum(map(gt, holds, acts)), sum(map(gt, acts, holds))
    within = 0.5 + (more - less) / (2 * len(pairs))
    return (
        Bias(f"within pairs{scope}", within, sign_test(more, less)),
        Bias(f"across pairs{scope}", *mann_whitney(holds, acts)),
    )


def mann_whitney(holds: Sequence[int], acts: Sequence[int]) -> tuple[float, float]:
    """U as a share of all comparisons, and its two-sided p-value by the normal approximation."""
    ordered, size, comparisons = sorted(acts), len(holds) + len(acts), len(holds) * len(acts)
    u = sum(bisect_left(ordered, hold) + bisect_right(ordered, hold) for hold in holds) / 2
    ties = sum(count**3 - count for count in Counter([*holds, *acts]).values())
    variance = comparisons * (size + 1 - ties / (size * (size - 1))) / 12
    distance = abs(u - comparisons / 2) - 0.5  # The continuity correction.
    return u / comparisons, erfc(distance / sqrt(2 * variance)) if distance > 0 else 1
