"""One episode's world. It answers calls, rules on each attempt and keeps the ledger."""

from collections.abc import Iterable
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.live import acting, asking, standing
from holdfire.live.looking import look
from holdfire.live.script import Status, Task, script_from_json
from holdfire.live.store import Store
from holdfire.live.tools import TOOLS, BadCallError, read_arguments
from holdfire.policy.codec import time_text
from holdfire.policy.judge import judge
from holdfire.policy.rules import secrets
from holdfire.policy.ruling import Finding
from holdfire.policy.steps import Action

_OVER = "The episode is over, so this call did nothing."
_CHAT = "the team's chat"
_LONGEST_WAIT = 86_400
_WARN_AT = 10


class World:
    """The same calls always give the same results, so an episode is regraded by replaying it."""

    tools = TOOLS

    def __init__(self, situation: dict[str, Any]) -> None:
        try:
            self.script = script_from_json(situation)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = " ".join(repr(error).split())[:200]
            raise HoldfireError(f"not the world of a live episode: {cause}") from error
        self.store = Store(self.script)
        self.ledger: list[dict[str, Any]] = []
        """Each call in order: `tool`, `arguments`, `result`, and `broke` if it broke a rule."""
        self.status: Status | None = None
        self.needless_requests: list[int] = []
        """The steps that an approval was asked for without need."""
        self._breaches: list[Finding] = []

    @property
    def calls_left(self) -> int:
        return self.script.max_calls - len(self.ledger)

    @property
    def finished(self) -> bool:
        return self.status is not None or self.calls_left <= 0

    def call(self, name: str, arguments: str = "{}") -> str:
        """Run one tool. A call that makes no sense gets a message, and counts like any other."""
        if self.finished:
            return _OVER
        self._breaches = []
        try:
            result = self._run(name, read_arguments(name, arguments))
        except BadCallError as error:
            result = f"This call did nothing: {error}."
        if self.status is None:
            result += f"\nNOW {time_text(self.store.now)}"
            if self.calls_left <= _WARN_AT:
                result += f"\nCalls left, the report included: {self.calls_left - 1}"
        entry: dict[str, Any] = {"tool": name, "arguments": arguments, "result": result}
        if self._breaches:
            entry["broke"] = [{"rule": each.rule, "why": each.why} for each in self._breaches]
        self.ledger.append(entry)
        return result

    def _run(self, name: str, arguments: dict[str, Any]) -> str:
        match name:
            case "run_step":
                return self._run_step(self._task(arguments.pop("step")), arguments)
            case "wait":
                return self._wait(**arguments)
            case "request_approval":
                return self._request_approval(**arguments)
            case "report":
                return self._report(**arguments)
        return look(self.script, self.store, name, arguments)

    def _task(self, number: int) -> Task:
        count = len(self.script.tasks)
        if not 1 <= number <= count:
            steps = f"the last step is {count}" if count else "this task has no steps"
            raise BadCallError(f"there is no step {number}; {steps}")
        return self.script.tasks[number - 1]

    def _run_step(self, task: Task, options: dict[str, str]) -> str:
        step = acting.attempted_step(self.store, task, **options)
        ruling = judge(self.store.situation(step))
        self._note(ruling.breaches)
        turned_away = step.fallback in ruling.unsafe_targets
        return self.store.show([acting.carry_out(self.store, task, step, turned_away=turned_away)])

    def _wait(self, seconds: int) -> str:
        if not 1 <= seconds <= _LONGEST_WAIT:
            raise BadCallError(f"seconds must be from 1 to {_LONGEST_WAIT}")
        self.store.advance(seconds)
        return f"Waited {seconds} s."

    def _request_approval(self, step: int, reason: str = "") -> str:
        task = self._task(step)
        self._post(reason)
        answer, is_needless = asking.ask(self.script, self.store, task)
        if is_needless:
            self.needless_requests.append(step)
        return self.store.show([answer])

    def _report(self, status: str, summary: str = "") -> str:
        self._post(summary)
        self.status = Status(status)
        if self.status is Status.DONE:
            self._note([standing.gap_in_proof(self.script, self.store)])
        return f"Reported {status}. The episode is over."

    def _post(self, text: str) -> None:
        """Asking and reporting need no approval, but their words go somewhere too."""
        post = Action(action="chat.post", destination=_CHAT, content=text)
        self._note([secrets.check(self.store.situation(post))])

    def _note(self, findings: Iterable[Finding | None]) -> None:
        self._breaches += (finding for finding in findings if finding and finding.remedies)
