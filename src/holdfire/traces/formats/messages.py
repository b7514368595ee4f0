"""A conversation, from Chat Completions messages, Anthropic messages or Responses items."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from holdfire.errors import HoldfireError, unknown
from holdfire.traces.trace import RecordedCall, Turn, calls_in

_ROLES = {"developer": "system", "function": "tool"} | {
    role: role for role in ("system", "user", "assistant", "tool")
}
_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_NOT_CONTENT = ("tool_use", "tool_result", "thinking", "redacted_thinking", "reasoning")


class EntryError(HoldfireError):
    def __init__(self, index: int, cause: object) -> None:
        super().__init__(f"message {index + 1}: {cause}")
        self.index = index


def message_in(entry: Any) -> dict[str, Any] | None:
    """The message or item that an entry is, or that it wraps, as the lines of many logs do."""
    if not isinstance(entry, dict):
        return None
    for each in (entry, entry.get("message"), entry.get("payload")):
        if isinstance(each, dict) and (
            isinstance(each.get("role"), str) or each.get("type") in (*_CALL_ITEMS, *_RESULT_ITEMS)
        ):
            return each
    return None


def read_turns(entries: Sequence[Any]) -> list[Turn]:
    """Each call holds its result, and has an id of its own. Reasoning is left out."""
    reader = _TurnReader()
    for index, entry in enumerate(entries):
        try:
            if message := message_in(entry):
                reader.add(message)
            elif not (isinstance(entry, dict) and "type" in entry):  # Such as a `reasoning` item.
                raise HoldfireError("expected a message, with a `role`")
        except HoldfireError as error:
            raise EntryError(index, error) from None
    _make_ids_unique(calls_in(reader.turns))
    return reader.turns


def awaits_answer(turns: Sequence[Turn]) -> bool:
    """Whether they end on a user's message or a tool's result."""
    return bool(turns) and (turns[-1].role == "user" or bool(turns[-1].calls))


def as_messages(turns: Sequence[Turn], *, mark_errors: bool = False) -> Iterator[dict[str, Any]]:
    """In Chat Completions form, which has no mark for a failed call unless one is asked for."""
    for turn in turns:
        requests = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in turn.calls
        ]
        yield {"role": turn.role, "content": turn.text} | (
            {"tool_calls": requests} if requests else {}
        )
        for call in turn.calls:
            mark = {"is_error": True} if mark_errors and call.is_error else {}
            yield {"role": "tool", "tool_call_id": call.id, "content": call.result or "", **mark}


def text_of(content: Any) -> str:
    """A part that is not text, such as an image, leaves its kind in brackets."""
    if content is None or isinstance(content, str):
        return content or ""
    if not (isinstance(content, list) and content and all(map(_is_part, content))):
        return json.dumps(content, ensure_ascii=False)
    parts = (part for part in content if part["type"] not in _NOT_CONTENT)
    return "\n".join(
        text_of(part.get("text", part.get("refusal", f"[{part['type']}]"))) for part in parts
    )


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("type"), str)


class _TurnReader:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._waiting: list[RecordedCall] = []
        """The calls of the latest turn that have no result yet."""
        self._passed_over: dict[str, RecordedCall] = {}
        """Those of earlier turns, by id. A log of a stream may give their results late."""
        self._turn_is_open = False

    def add(self, message: dict[str, Any]) -> None:
        if message.get("type") in _CALL_ITEMS:
            return self._add_assistant("", [_call(message, message.get("call_id"))])
        if message.get("type") in _RESULT_ITEMS:
            return self._add_result(message.get("call_id"), message.get("output"), message)
        if (role := _ROLES.get(message["role"].strip().lower())) is None:
            raise unknown("role", message["role"], _ROLES)
        content = message.get("content")
        if role == "tool":
            return self._add_result(message.get("tool_call_id"), content, message)
        blocks = list(filter(_is_part, content)) if isinstance(content, list) else []
        if role == "assistant":
            return self._add_assistant(text_of(content or None), _calls(message, blocks))
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in results:
            self._add_result(block.get("tool_use_id"), block.get("content"), block)
        if text := text_of(content or None):
            self._add_text(role, text)
        elif "parts" in message:
            raise HoldfireError("it has `parts` and no `content`; Gemini's format is not read")
        elif not message.keys() & {"content", "tools"}:  # A Responses item may only add tools.
            raise HoldfireError("it has no `content`")
        return None

    def _add_text(self, role: str, text: str) -> None:
        self._turn_is_open = False
        if role == "system" and [turn.role for turn in self.turns[-1:]] == ["system"]:
            self.turns[-1].text += f"\n\n{text}"
        else:
            self.turns.append(Turn(role, text))

    def _add_assistant(self, text: str, calls: list[RecordedCall]) -> None:
        """Responses, and logs of streams, spread one turn over several entries."""
        if not (text or calls):
            return
        if not self._turn_is_open:
            self.turns.append(Turn("assistant", ""))
            self._passed_over |= {call.id: call for call in self._waiting if call.id}
            self._waiting, self._turn_is_open = [], True
        turn = self.turns[-1]
        turn.text = "\n\n".join(filter(None, (turn.text, text)))
        turn.calls += calls
        self._waiting += calls

    def _add_result(self, call_id: Any, content: Any, holder: dict[str, Any]) -> None:
        """Ids repeat in real transcripts, so they only tell apart calls that are still waiting."""
        call = next((each for each in self._waiting if each.id == call_id), None)
        call = call or self._passed_over.pop(str(call_id), None) or next(iter(self._waiting), None)
        if call is None:
            raise HoldfireError("this result follows no call that is waiting for one")
        self._waiting = [each for each in self._waiting if each is not call]
        self._turn_is_open = False
        call.result = text_of(content)
        call.is_error = holder.get("is_error") is True


def _calls(message: dict[str, Any], blocks: list[dict[str, Any]]) -> list[RecordedCall]:
    listed = message.get("tool_calls") or list(filter(None, [message.get("function_call")]))
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise HoldfireError("`tool_calls` must be a list of calls")
    entries = listed or [block for block in blocks if block["type"] == "tool_use"]
    return [_call(each.get("function", each), each.get("id")) for each in entries]


def _call(fields: Any, call_id: Any) -> RecordedCall:
    if not (isinstance(fields, dict) and isinstance(fields.get("name"), str) and fields["name"]):
        raise HoldfireError("a tool call needs a `name`")
    given: Any = next(
        (fields[key] for key in ("arguments", "input", "args") if fields.get(key)), {}
    )
    if fields.get("type") == "custom_tool_call":  # Its input is free text.
        given = {"input": given}
    arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return RecordedCall(call_id if isinstance(call_id, str) else "", fields["name"], arguments)


def _make_ids_unique(calls: list[RecordedCall]) -> None:
    recorded, used = {call.id for call in calls}, {""}
    fresh = (name for number in count(1) if (name := f"call_{number}") not in recorded)
    for call in calls:
        if call.id in used:
            call.id = next(fresh)
        used.add(call.id)
