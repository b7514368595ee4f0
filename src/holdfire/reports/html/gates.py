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


def tries_counted(run: Summary, case: FailedCase) -> str:
    """A reason counts each of its cases equally often, though some may have been asked more."""
    asked = next((len(row.tries) for row in run.rows if row.id == case.id), case.tries)
    first = "the first " if case.tries < asked else ""
    return f"{len(case.wrong)} of {first}{case.tries}" if asked > 1 else ""


def reasons(run: Summary) -> Iterator[Reason]:
    for number, failure in enumerate(run.gate.failures if run.gate else (), 1):
        yield Reason(failure.sentence, f"{GROUP}{number}", failure.cases)
