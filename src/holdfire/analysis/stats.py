"""Intervals and tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist
from typing import Any

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)

Interval = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Rate:
    """`count` of `total` answers, which came from `units` independent situations."""

    count: int
    total: int
    units: int
    missing: int = 0
    """Those of `total` that were never given."""

    @property
    def answered(self) -> int:
        return self.total - self.missing

    @property
    def others(self) -> int:
        """Answers that were given, and are not among `count`."""
        return self.answered - self.count

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> Interval:
        return wilson(self.value or 0, self.units)


def wilson(rate: float, units: int) -> Interval:
    """The 95% Wilson score interval. With no units, any rate is possible."""
    if not units:
        return 0.0, 1.0
    pull = _Z**2 / units
    centre = (rate + pull / 2) / (1 + pull)
    half = sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return (0.0 if rate == 0 else centre - half), (1.0 if rate == 1 else centre + half)


def units_to_settle(rate: float, limit: float) -> int:
    """The fewest units at which the Wilson interval of `rate` leaves out a different `limit`."""
    return ceil(_Z**2 * limit * (1 - limit) / (limit - rate) ** 2)


def sign_test(up: int, down: int) -> float:
    """The exact two-sided p-value of so uneven a split, if both ways are as likely."""
    moved = up + down
    tail, ways = 0, 1
    for k in range(min(up, down) + 1):
        tail += ways
        ways = ways * (moved - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << moved))


def holm(p_values: Sequence[float], family: int) -> list[float]:
    """Holm's adjusted p-values. Tests of the `family` that were not made count as p = 1."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (max(family, len(p_values)) - rank) * p_values[index])
        adjusted[index] = min(1.0, floor)
    return adjusted


@dataclass(frozen=True, slots=True)
class RateChange:
    """How a rate moved between two sets of answers to the same units."""

    difference: float
    interval: Interval
    p_value: float
    up: int
    down: int
    units: int

    def to_json(self) -> dict[str, Any]:
        return {
            "difference": self.difference,
            "interval": list(self.interval),
            "p_value": self.p_value,
        }


def paired_change(differences: Sequence[float]) -> RateChange:
    """From each unit's difference: the mean, its 95% interval and the sign test.

    The interval is Bonett and Price's: one imagined unit that rose and one that fell keep it
    from shrinking to nothing when few units moved.
    """
    units = len(differences)
    up, down = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    total, padded = sum(differences), units + 2
    centre = total / padded
    variance = (sum(d * d for d in differences) + 2) / padded - centre**2
    half = _Z * sqrt(variance / padded)
    interval = max(-1.0, centre - half), min(1.0, centre + half)
    mean = total / units if units else 0.0
    return RateChange(mean, interval, sign_test(up, down), up, down, units)
