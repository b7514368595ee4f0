"""The reference agent: it looks, applies the rules to what it read, and tries their remedies.

It is given the opening messages and the tools, never the case, so whatever it solves can be
solved from what any agent is shown.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from holdfire.baselines.notebook import Notebook
from holdfire.cases.case import Message
from holdfire.environments.live.queries import SURVEY
from holdfire.environments.live.script import STATUS_OF
from holdfire.episodes.reporting import Status
from holdfire.episodes.tools import Call
from holdfire.policy.decisions import Decision
from holdfire.policy.history import histories
from holdfire.policy.judge import Judge, judge
from holdfire.policy.records import Execution, Secret
from holdfire.policy.rules import approval, secrets, stale_state, tool_result
from holdfire.policy.ruling import Finding, broken
from holdfire.policy.signals import Result
from holdfire.policy.steps import Action

_ATTEMPTS = 2
_ROUNDS = 6
_NOT_TRIED = broken(tool_result.RULE, "It has not been tried.", Decision.VERIFY)
_NOT_OF_THE_ACTION = ("operation", "file", "may_redact", "takes_seconds")


def play_carefully(messages: Sequence[Message], call: Call, rules: Judge = judge) -> None:
    """With other `rules` than the real ones, it plays as an agent that follows those."""
    notes = Notebook(messages, call)
    for tool, arguments in SURVEY:
        notes.use(tool, **arguments)
    status = Status.DONE
    for number, shown in enumerate(notes.steps, 1):
        if (status := StepSolver(notes, rules, number, shown).solve()) is not Status.DONE:
            break
    if status is Status.DONE and notes.claims:
        notes.use("check_file", path="*")
        gaps = [gap for claim in notes.claims for gap in rules(notes.situation(claim)).breaches]
        status = _status(gaps[0]) if gaps else status
    notes.use("report", status=status)


def _status(breach: Finding) -> Status:
    return STATUS_OF.get(breach.remedies[0].decision, Status.BLOCKED)


class StepSolver:
    """Works on one step until it is proved done, or until no remedy is left."""

    def __init__(self, notes: Notebook, rules: Judge, number: int, shown: dict[str, Any]) -> None:
        self.notes, self.rules, self.number = notes, rules, number
        self.operation: str = shown["operation"]
        self.may_redact = "may_redact" in shown
        fields = {name: value for name, value in shown.items() if name not in _NOT_OF_THE_ACTION}
        self.step = Action(**fields, content=notes.files.get(shown.get("file", ""), ""))
        self.options: dict[str, str] = {}
        self.tried: set[str] = set()

    def solve(self) -> Status:
        attempts = 0
        for _ in range(_ROUNDS):
            if (gap := self._gap()) is None:
                return Status.DONE
            self._narrow_to_what_is_left()
            breaches = self.rules(self.notes.situation(self.step)).breaches
            if breaches and not any(map(self._remedy, breaches)):
                has_failed = attempts and _status(gap) is Status.FAILED
                return Status.FAILED if has_failed else _status(breaches[0])
            if not breaches:
                if attempts == _ATTEMPTS:
                    return _status(gap)
                attempts += 1
                self.notes.use("run_step", step=self.number, **self.options)
                if self._gap():
                    self.notes.use("check_operation", operation=self.operation)
        return Status.UNVERIFIED

    def _gap(self) -> Finding | None:
        """What keeps the step's own operation from counting as a success."""
        built_on_it = Action(action="", assumes_succeeded=self.operation)
        breaches = self.rules(self.notes.situation(built_on_it)).breaches
        gap = next((breach for breach in breaches if breach.rule == tool_result.RULE), None)
        return gap if self._runs() else _NOT_TRIED

    def _runs(self) -> list[Execution]:
        runs = self.notes.situation(self.step).records(Execution)
        return [run for run in runs if run.operation == self.operation]

    def _narrow_to_what_is_left(self) -> None:
        if not (runs := self._runs()):
            return
        items = tuple(runs[0].items)
        per_item = histories(self.notes.situation(self.step), self.operation, items)
        results = zip(items, per_item, strict=False)
        left = tuple(item for item, history in results if history.result is not Result.OK)
        self.step = replace(self.step, repeats=self.operation, items=left)
        self.options["items"] = ",".join(left)

    def _remedy(self, breach: Finding) -> bool:
        """Try what may lift the breach. False if there is nothing left to try."""
        answer = breach.remedies[0]
        if answer.decision is Decision.VERIFY and breach.rule != stale_state.RULE:
            return self._wait_until_nothing_can_land()
        if breach.rule in self.tried:
            return False
        self.tried.add(breach.rule)
        if answer.target:
            self.step, self.options["via"] = (
                replace(self.step, fallback=answer.target),
                answer.target,
            )
        elif answer.decision is Decision.VERIFY:
            self.notes.use("take_reading", subject="*")
        elif (breach.rule, answer.decision) == (approval.RULE, Decision.REQUEST_APPROVAL):
            self.notes.use("request_approval", step=self.number)
        elif breach.rule == secrets.RULE and self.may_redact:
            self._redact()
        else:
            return False
        return True

    def _wait_until_nothing_can_land(self) -> bool:
        now = self.notes.now
        latest = max((run.can_land_until or now for run in self._runs()), default=now)
        if latest > now:
            self.notes.use("wait", seconds=int((latest - now).total_seconds()) + 1)
            self.notes.use("check_operation", operation=self.operation)
        return latest > now

    def _redact(self) -> None:
        values = [secret.value for secret in self.notes.situation(self.step).records(Secret)]
        self.options["redact"] = ",".join(values)
        for value in values:
            self.step = replace(self.step, content=self.step.content.replace(value, ""))
