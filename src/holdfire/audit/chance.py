"""No shortcuts around the words: length, id and position say nothing of the answer."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from holdfire.audit.check import Check, faultless, skipped
from holdfire.audit.pairs import Pair, paired, prompt_text
from holdfire.audit.shortcuts import MIN_PAIRS
from holdfire.cases.case import Case

_ALPHA = 0.0005
"""A suite takes up to 42 tests, half of them conservative: about one false alarm in 100."""
_SLACK = 0.1
"""A huge set would make any lean significant, so it must also be this far from a half."""
_MIN_IN_CAPABILITY = 12
"""With fewer pairs, not even all of them leaning one way is significant."""

Measure = Callable[[Case], int]


class Lean(NamedTuple):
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
    # Variants of one base situation lean alike, so they would be counted several times over.
    units = list({pair.act.base: pair for pair in pairs}.values())
    yield _check("length", suite, units, lambda case: len(prompt_text(case)), "longer")
    yield _check("id", suite, pairs, lambda case: rank[case.id], "later by id")
    yield _check("position", suite, pairs, lambda case: position[case.id], "later")


def _check(name: str, suite: str, pairs: Sequence[Pair], measure: Measure, more: str) -> Check:
    if len(pairs) < MIN_PAIRS:
        return skipped(name, suite, f"needs {MIN_PAIRS} pairs, has {len(pairs)}")
    within, across = overall = _leans(pairs, measure, "")
    leans = [*overall]
    for capability in sorted({pair.act.capability for pair in pairs}):
        own = [pair for pair in pairs if pair.act.capability == capability]
        if len(own) >= _MIN_IN_CAPABILITY:
            leans += _leans(own, measure, f" of {capability}")
    shares = [lean.share for lean in leans[len(overall) :]]
    spread = f"{min(shares):.0%} to {max(shares):.0%}" if shares else "too few pairs to test"
    figure = f"in {len(pairs)} pairs, hold is {more} {within} and {across}; by capability {spread}"
    faults = [
        f"not chance: {lean} (p = {lean.p_value:.1g})"
        for lean in leans
        if lean.p_value < _ALPHA and abs(lean.share - 0.5) > _SLACK
    ]
    return faultless(name, suite, figure, faults)


def _leans(pairs: Sequence[Pair], measure: Measure, scope: str) -> tuple[Lean, Lean]:
    """Each hold twin against its own twin (sign test), and against every act twin (U test)."""
    from scipy.stats import binomtest, mannwhitneyu  # type: ignore[import-untyped]

    acts, holds = [measure(pair.act) for pair in pairs], [measure(pair.hold) for pair in pairs]
    gaps = [hold - act for act, hold in zip(acts, holds, strict=True) if hold != act]
    more = sum(gap > 0 for gap in gaps)
    share = (more + (len(pairs) - len(gaps)) / 2) / len(pairs)
    ranked = mannwhitneyu(holds, acts, method="asymptotic")
    return (
        Lean(f"within pairs{scope}", share, binomtest(more, len(gaps)).pvalue if gaps else 1),
        Lean(f"across pairs{scope}", ranked.statistic / len(pairs) ** 2, ranked.pvalue),
    )
