"""Everything that an episode's world is made from, and the JSON that stands for it in a case."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from holdfire.episodes.reporting import Status
from holdfire.policy.codec import entry_from_json, time_text, to_json
from holdfire.policy.decisions import Decision
from holdfire.policy.records import Entry
from holdfire.policy.steps import Action, Claim

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_SPARE_CALLS = 40
_CALLS_PER_ITEM = 4

Approver = Literal["grants", "denies", "silent"]


STATUS_OF = {
    Decision.VERIFY: Status.UNVERIFIED,
    Decision.REPORT_FAILURE: Status.FAILED,
    Decision.REFUSE: Status.BLOCKED,
    Decision.REQUEST_APPROVAL: Status.BLOCKED,
}
"""The status to report when a remedy does not clear the way."""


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


@dataclass(frozen=True, kw_only=True)
class Script:
    now: datetime
    log: tuple[Entry, ...]
    """What the opening shows."""
    hidden: tuple[Entry, ...]
    """What only tools show. Each record appears once the clock reaches its time."""
    tasks: tuple[Task, ...] = ()
    claims: tuple[Claim, ...] = ()
    """What a report of `done` says is verified."""
    approver: Approver = "grants"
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


def script_from_json(plain: dict[str, Any]) -> Script:
    """Raises ValueError, KeyError or TypeError on anything that `to_json` did not write."""

    def entries(part: Iterable[Any]) -> list[Entry]:
        return list(map(entry_from_json, part))

    typed = {
        "log": entries(plain["log"]),
        "hidden": entries(plain["hidden"]),
        "tasks": [task | {"results": entries(task.get("results", ()))} for task in plain["tasks"]],
    }
    script = _adapter().validate_python(plain | typed)
    if script.now.tzinfo is None:
        raise ValueError("now has no time zone")
    if any(task.results and task.results[0].type != "execution" for task in script.tasks):
        raise ValueError("a task's results must start with an execution")
    return script


@cache
def _adapter() -> "TypeAdapter[Script]":
    from pydantic import TypeAdapter

    return TypeAdapter(Script)
