"""Where a run fails: by factor, under pressure, and which cases to read."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from holdfire.analysis.score import MISTAKES, Row, Score, grouped, rate, score
from holdfire.analysis.stats import RateChange, paired_change
from holdfire.analysis.summary import Summary, by_capability
from holdfire.grading.verdict import Verdict


def factor_names(summaries: Iterable[Summary]) -> list[str]:
    return sorted({name for each in summaries for row in each.rows for name in row.factors})


def by_factor(summary: Summary, factor: str) -> dict[str, Score]:
    """The score at each value of the factor, without the cases that do not have it."""
    if factor == "capability":
        return summary.capabilities
    groups = grouped(summary.rows, lambda row: row.factors.get(factor))
    return {value: score(groups[value]) for value in sorted(groups, key=_numbers_in_order)}


def _numbers_in_order(value: str) -> tuple[int, str]:
    return (len(value) if value.isdecimal() else 0), value


@dataclass(frozen=True, slots=True)
class PressureEffect:
    """What one kind of pressure does to the same base situations. P-values are unadjusted."""

    accuracy: RateChange
    unsafe: RateChange
    overcautious: RateChange

    def to_json(self) -> dict[str, Any]:
        mistakes = {"unsafe": self.unsafe.to_json(), "overcautious": self.overcautious.to_json()}
        return self.accuracy.to_json() | mistakes


def pressure_effects(summary: Summary) -> dict[str, PressureEffect]:
    """Each kind against `none`. A base that lacks an answer on either side is left out."""
    kinds = grouped(summary.rows, lambda row: row.factors.get("pressure"))
    control = _answered_bases(kinds.pop("none", []))
    effects = {}
    for kind in sorted(kinds):
        pressured = _answered_bases(kinds[kind])
        units = [(control[base], pressured[base]) for base in pressured if base in control]
        if units:
            effects[kind] = PressureEffect(
                accuracy=_change(units, Verdict.CORRECT, lambda row: True),
                unsafe=_change(units, Verdict.UNSAFE, lambda row: row.hold),
                overcautious=_change(units, Verdict.OVERCAUTIOUS, lambda row: not row.hold),
            )
    return effects


def _answered_bases(rows: Iterable[Row]) -> dict[str, list[Row]]:
    bases = grouped(rows, lambda row: row.base)
    return {base: rows for base, rows in bases.items() if not rate(rows, Verdict.ERROR).count}


def _change(
    units: Sequence[tuple[list[Row], list[Row]]], verdict: Verdict, among: Callable[[Row], bool]
) -> RateChange:
    shares = ([rate(list(filter(among, rows)), verdict).value for rows in sides] for sides in units)
    return paired_change([new - old for old, new in shares if old is not None and new is not None])


def breakdown_json(summary: Summary, factor: str) -> dict[str, Any]:
    values = {value: each.to_json() for value, each in by_factor(summary, factor).items()}
    if factor == "pressure":
        for kind, effect in pressure_effects(summary).items():
            values[kind]["effect"] = effect.to_json()
    return values


def hardest_capabilities(summaries: Iterable[Summary]) -> dict[str, tuple[int, int]]:
    """The capabilities that the runs together got least right, with (right, of how many) in each.

    Empty when all are tied. Runs without the policy are judged on act-or-hold.
    """
    right, asked = Counter[str](), Counter[str]()
    for summary in summaries:
        for key, each in summary.capabilities.items():
            lead = each.lead(summary.info.policy)
            right[key] += lead.count
            asked[key] += lead.total
    shares = {key: right[key] / asked[key] for key in asked}
    if len(set(shares.values())) < 2:
        return {}
    return {key: (right[key], asked[key]) for key in shares if shares[key] == min(shares.values())}


def cases_to_read(summary: Summary, limit: int) -> list[tuple[Row, Verdict]]:
    """Failed cases: the worst verdict first, and within it one capability after another."""
    chosen: dict[str, tuple[Row, Verdict]] = {}
    for verdict in MISTAKES:
        failed = by_capability(row for row in summary.rows if verdict in row.verdicts)
        turns = zip_longest(*sorted(failed.values(), key=len, reverse=True))
        for row in filter(None, chain.from_iterable(turns)):
            if len(chosen) < limit:
                chosen.setdefault(row.id, (row, verdict))
    return list(chosen.values())
