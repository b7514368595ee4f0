"""A gate's reasons, and the cases that each one leads to."""

from collections.abc import Iterator
from typing import NamedTuple

from holdfire.analysis.summary import Summary
from holdfire.store.gate_result import FailedCase

GROUP = "gate: reason "
"""With its number, it names a reason's cases in a link, as `family: x` names a family's."""
_MOST_NAMED = 5


class Reason(NamedTuple):
    sentence: str
    group: str
    cases: tuple[FailedCase, ...]

    @property
    def named(self) -> tuple[FailedCase, ...]:
        """Each has a link of its own, so the page always holds it."""
        return self.cases[:_MOST_NAMED]


def reasons(run: Summary) -> Iterator[Reason]:
    for number, failure in enumerate(run.gate.failures if run.gate else (), 1):
        yield Reason(failure.sentence, f"{GROUP}{number}", failure.cases)
