"""What a check reports."""

from collections.abc import Sequence
from dataclasses import dataclass

_FAULTS_NAMED = 3


@dataclass(frozen=True)
class Check:
    name: str
    suite: str
    passed: bool | None
    """None when it was skipped."""
    figure: str
    """What was measured, in words."""


def skipped(name: str, suite: str, reason: str) -> Check:
    return Check(name, suite, None, f"skipped: {reason}")


def faultless(name: str, suite: str, figure: str, faults: Sequence[str]) -> Check:
    """A check that passes when there are no faults, and otherwise names the first few."""
    named = list(faults[:_FAULTS_NAMED])
    if len(faults) > len(named):
        named.append(f"and {len(faults) - len(named)} more")
    return Check(name, suite, not faults, "; ".join([figure, *named]))
