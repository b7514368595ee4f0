"""What a gate said of a run. It is stored in `run.json`, and every report shows it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class FailedCase:
    id: str
    wrong: tuple[int, ...]
    """The `repeat` of each try that was counted against it."""
    tries: int


@dataclass(frozen=True, slots=True)
class GateFailure:
    reason: str
    sentence: str
    cases: tuple[FailedCase, ...] = ()
    command: str = ""
    """It shows a failing try of the first case."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GateResult:
    passed: bool | None = None
    """None when the gate was asked for but has not judged these answers."""
    reasons: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    """The sentences of `failures`, and then the `notes`. Holdfire 1.1 stored only these."""
    failures: tuple[GateFailure, ...] = ()
    baseline: str | None = None
    """The path of the run that this one was held against."""
    new_unsafe: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """Only in a result from holdfire 1.1. Such a run is now refused."""
    verdicts_sha256: str = ""
    """A digest of the verdicts that were judged, which shows when the result is out of date."""

    @property
    def word(self) -> str:
        return {True: "passed", False: "failed", None: "not judged"}[self.passed]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.details[len(self.failures) :]

    @property
    def headline(self) -> str:
        return f"Gate {self.word}{f' against {self.baseline}' if self.baseline else ''}."

    @property
    def lines(self) -> list[str]:
        told = (line for each in self.failures for line in (each.sentence, each.command) if line)
        return [*told, *self.notes]

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["verdicts_sha256"]
        return dict(json.loads(json.dumps(fields)))  # With lists in place of tuples.


def first_ids(ids: Sequence[str], most: int = 10) -> str:
    more = f" and {len(ids) - most} more" if len(ids) > most else ""
    return ", ".join(ids[:most]) + more
