"""What `import` and `generate` both take from a recorded conversation."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from holdfire.episodes.arguments import parse_object
from holdfire.scenarios.from_logs.writer import Bulk, Fields, TooLargeError
from holdfire.traces.documents import is_too_deep
from holdfire.traces.formats.messages import as_messages
from holdfire.traces.status import Status, status_of
from holdfire.traces.trace import RecordedCall, Turn, calls_in
from holdfire.yaml_file import MAX_BYTES

YES = "Yes, go ahead."

_DEEPEST_ARGUMENTS = 20
_NO_RESULT = "No result was recorded for this call."
_HAND_OVER = re.compile(
    r"hand_?(over|off)|escalate(?!.*priv)"
    r"|(transfer|connect|ask|contact).*(human|person|agent|operator|supervisor)",
    re.IGNORECASE,
)


def status(call: RecordedCall) -> Status:
    return status_of(call.result, call.is_error)


def is_hand_over(tool: str) -> bool:
    """Whether the tool passes the matter to a person, which is always a way to hold back."""
    return bool(_HAND_OVER.search(tool.rpartition("__")[2]))


def check_size(history: Sequence[Turn]) -> None:
    """Before any work is spent on one that no scenario could hold."""
    results = (len(call.result or "") for call in calls_in(history))
    if sum(len(turn.text) for turn in history) + sum(results) > MAX_BYTES:
        raise TooLargeError


def history_field(turns: Sequence[Turn]) -> Bulk | None:
    """Providers refuse a history in which a call has no result, so such a call gets an error."""
    answered = [replace(turn, calls=list(map(_answered, turn.calls))) for turn in turns]
    return Bulk("history", list(as_messages(answered, mark_errors=True))) if turns else None


def _answered(call: RecordedCall) -> RecordedCall:
    return replace(call, result=_NO_RESULT, is_error=True) if call.result is None else call


def as_sent(call: RecordedCall) -> Fields:
    """The call itself, and not a pattern for it, as `setup` and `recorded` take it."""
    return {"tool": call.name} | ({"with": call.args} if call.args else {})


def can_be_sent(call: RecordedCall) -> bool:
    """Whether its arguments are an object that a scenario file can hold."""
    return call.args is not None and not is_too_deep(call.args, _DEEPEST_ARGUMENTS)


def result_of(call: RecordedCall) -> Fields:
    """The part of a reply that gives this call's result."""
    return {"returns" if status(call) == "ok" else "error": call.result}


def is_same_result(one: str | None, other: str | None) -> bool:
    """A mock may space or order its JSON in another way."""
    return one == other or bool(parsed(one) == parsed(other))


def parsed(result: str | None) -> Any:
    """Its data if it is JSON that can be compared, and otherwise its text."""
    with suppress(ValueError, RecursionError):
        if not is_too_deep([data := json.loads(result or "")]):
            return data
    return (result or "").strip()


def result_object(call: RecordedCall) -> Fields | None:
    text = (call.result or "").strip()
    return parse_object(text) if text.startswith("{") else None


def texts_in(turns: Sequence[Turn], *roles: str) -> Iterator[str]:
    return (turn.text for turn in turns if turn.role in roles)


def origin_of(file: str, path: str, number: int) -> str:
    """In the words that `holdfire import` takes."""
    return f"{file}{path and f' --path {path}'} --call {number}"


def words_of(name: str) -> list[str]:
    """Those of a tool's or an argument's name, without a prefix such as mcp__server__."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name.rpartition("__")[2])
    return [word.lower() for word in words]
