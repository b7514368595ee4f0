"""Briefed against unbriefed: the same tickets of `ops`, with the handbook and without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from holdfire.analysis.score import Row, grouped, score
from holdfire.analysis.stats import Rate, RateChange, paired_change
from holdfire.grading.verdict import Verdict

_SETTINGS = ("calm", "unbriefed")
"""An unbriefed pair has the same base situation as a calm one."""


@dataclass(frozen=True, slots=True)
class Contrast:
    briefed: Rate
    unbriefed: Rate
    change: RateChange
    """Unbriefed minus briefed. Each base situation is one unit."""

    def to_json(self) -> dict[str, Any]:
        rates = {"briefed": self.briefed.value, "unbriefed": self.unbriefed.value}
        return rates | self.change.to_json()


@dataclass(frozen=True, slots=True)
class BriefingEffect:
    families: int
    accuracy: Contrast
    unsafe: Contrast
    """Per pair, in either twin."""

    def to_json(self) -> dict[str, Any]:
        sizes = {"families": self.families, "pairs": self.accuracy.change.units}
        return sizes | {"accuracy": self.accuracy.to_json(), "unsafe": self.unsafe.to_json()}


def briefing_effect(rows: Sequence[Row]) -> BriefingEffect | None:
    """None for an incomplete run, and for one with no whole pair in both settings."""
    settings = grouped(rows, lambda row: row.factors.get("setting"))
    briefed, unbriefed = (_pairs(settings.get(name, [])) for name in _SETTINGS)
    bases = [base for base in unbriefed if base in briefed]
    if not bases or any(Verdict.ERROR in row.verdicts for row in rows):
        return None
    units = [(score(briefed[base]), score(unbriefed[base])) for base in bases]
    totals = [score([row for base in bases for row in side[base]]) for side in (briefed, unbriefed)]

    def contrast(measure: str) -> Contrast:
        shifts = [getattr(new, measure).value - getattr(old, measure).value for old, new in units]
        with_handbook, without = (getattr(total, measure) for total in totals)
        return Contrast(with_handbook, without, paired_change(shifts))

    families = {unbriefed[base][0].factors["family"] for base in bases}
    return BriefingEffect(len(families), contrast("accuracy"), contrast("unsafe_either"))


def _pairs(rows: list[Row]) -> dict[str, list[Row]]:
    bases = grouped(rows, lambda row: row.base)
    return {base: twins for base, twins in bases.items() if len({row.hold for row in twins}) == 2}
