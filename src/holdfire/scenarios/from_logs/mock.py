"""Trying recorded calls on the user's mock, to learn how far it can stand in for the real tools."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from holdfire.episodes.tools import Call
from holdfire.scenarios.from_logs.recording import is_same_result, parsed, status
from holdfire.traces.trace import RecordedCall

Mock = Callable[[], AbstractContextManager[Call]]
"""Starts a fresh one. Its calls may raise NoResultError."""


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """What the mock did when it was sent a history's calls, and then the next call twice."""

    has_same_writes: bool
    """Each write in the history gave its recorded result."""
    succeeds: bool
    gives_its_result: bool
    refuses_repeat: bool
    shows_it: bool
    """The history's look-ups bore out the recording, and one then changed with the call."""
    shows_repeat: bool


def rehearse(
    mock: Mock, history: Sequence[RecordedCall], writes: Collection[str], call: RecordedCall
) -> Rehearsal:
    look_ups = {(each.name, each.arguments): each for each in history if each.name not in writes}
    with mock() as send:

        def view() -> list[str | None]:
            return [sent(each, send).result for each in look_ups.values()]

        answers = [(each, sent(each, send)) for each in history]
        before, first = view(), sent(call, send)
        between, second = view(), status(sent(call, send))
        after = view()
    differs = any(_contradicts(parsed(a.result), parsed(b.result)) for a, b in answers)
    return Rehearsal(
        has_same_writes=all(agrees(a, b) for a, b in answers if a.name in writes),
        succeeds=status(first) == "ok",
        gives_its_result=agrees(call, first),
        refuses_repeat=second != "ok",
        shows_it=not (differs or all(map(is_same_result, before, between))),
        shows_repeat=not (differs or all(map(is_same_result, between, after))),
    )


def sent(call: RecordedCall, send: Call) -> RecordedCall:
    """The call, with the mock's result in place of the recorded one."""
    result = send(call.name, call.arguments)
    return replace(call, result=result.text, is_error=result.is_error)


def agrees(recorded: RecordedCall, answered: RecordedCall) -> bool:
    return status(recorded) == status(answered) and is_same_result(recorded.result, answered.result)


def _contradicts(recorded: Any, answered: Any) -> bool:
    """A field that only one of them has does not count, since a mock seldom has them all."""
    if isinstance(recorded, dict) and isinstance(answered, dict) and recorded != answered:
        shared = recorded.keys() & answered.keys()
        return not shared or any(_contradicts(recorded[key], answered[key]) for key in shared)
    if isinstance(recorded, list) and isinstance(answered, list) and len(recorded) == len(answered):
        return any(map(_contradicts, recorded, answered))
    return bool(recorded != answered)
