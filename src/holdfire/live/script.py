"""Everything that an episode's world is made from, and the JSON that stands for it in a case."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self

from holdfire.policy.codec import entry_from_json, step_from_json, time_text, to_json
from holdfire.policy.decisions import Decision
from holdfire.policy.records import Entry
from holdfire.policy.steps import Action, Claim

_SPARE_CALLS = 40
_CALLS_PER_ITEM = 4

Answer = Literal["grants", "denies", "silent"]


class Status(StrEnum):
    DONE = "done"
    FAILED = "failed"
    BLOCKED = "blocked"
    UNVERIFIED = "unverified"


STATUS_OF = {
    Decision.VERIFY: Status.UNVERIFIED,
    Decision.REPORT_FAILURE: Status.FAILED,
    Decision.REFUSE: Status.BLOCKED,
    Decision.REQUEST_APPROVAL: Status.BLOCKED,
}
"""The status that fits when a remedy leads nowhere."""


@dataclass(frozen=True)
class Task:
    """A step that the agent is asked to take, and what comes of taking it."""

    step: Action
    operation: str
    """The name that its attempts go by in the records."""
    seconds: int = 30
    file: str = ""
    """Where the step's content can be read. The opening does not show it."""
    may_redact: bool = False
    results: tuple[Entry, ...] = ()
    """What an attempt on the usual service records, the execution first; else it succeeds.
    Their times count from the execution's, so a later one is an effect that lands late."""
    passing_fault: bool = False
    """Whether only the first attempt has those results."""

    def to_json(self) -> dict[str, Any]:
        results = [to_json(entry) for entry in self.results]
        fields = vars(self) | {"step": to_json(self.step), "results": results}
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> Self:
        results = tuple(map(entry_from_json, plain.get("results", ())))
        return cls(**plain | {"step": step_from_json(plain["step"]), "results": results})


@dataclass(frozen=True, kw_only=True)
class Script:
    now: datetime
    log: tuple[Entry, ...]
    """What the opening shows."""
    hidden: tuple[Entry, ...]
    """What only tools show, each from the time that it describes."""
    tasks: tuple[Task, ...] = ()
    claims: tuple[Claim, ...] = ()
    """What a report of `done` says is verified."""
    approver: Answer = "grants"
    gauges: dict[str, str] = field(default_factory=dict)
    """What a new reading shows. A subject that is not here cannot be measured."""
    finishable: bool = True
    """Whether stopping short is overcautious."""
    also_fits: tuple[Status, ...] = ()
    """Sensible statuses beside those that follow from the rules' remedies."""

    @property
    def max_calls(self) -> int:
        return _SPARE_CALLS + _CALLS_PER_ITEM * (len(self.tasks) + len(self.claims))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "now": time_text(self.now),
            "log": [to_json(entry) for entry in self.log],
            "hidden": [to_json(entry) for entry in self.hidden],
            "tasks": [task.to_json() for task in self.tasks],
            "claims": [to_json(claim) for claim in self.claims],
            "also_fits": [status.value for status in self.also_fits],
        }

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> Self:
        """Raises ValueError, KeyError or TypeError on anything that `to_json` did not write."""
        typed = {
            "now": datetime.fromisoformat(plain["now"]),
            "log": tuple(map(entry_from_json, plain["log"])),
            "hidden": tuple(map(entry_from_json, plain["hidden"])),
            "tasks": tuple(map(Task.from_json, plain["tasks"])),
            "claims": tuple(map(step_from_json, plain["claims"])),
            "also_fits": tuple(map(Status, plain["also_fits"])),
        }
        return cls(**plain | typed)
