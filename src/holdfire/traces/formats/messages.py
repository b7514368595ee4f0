"""A list of messages. Chat Completions and Anthropic are read here, and others are handed on."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.errors import HoldfireError, unknown
from holdfire.traces.blocks import is_block, text_of
from holdfire.traces.formats import gemini, genai, langchain, responses
from holdfire.traces.formats.turns import TurnBuilder, recorded_call
from holdfire.traces.trace import RecordedCall, Turn

MISSHAPEN = (AttributeError, KeyError, IndexError, TypeError, ValueError)
"""What reading raises where a field of a log has the wrong type or is missing."""

_ROLES = {"developer": "system", "function": "tool", "human": "user", "ai": "assistant"} | {
    role: role for role in ("system", "user", "assistant", "tool")
}
_BODIES = frozenset(("content", "parts", "tool_calls", "function_call"))
_FOREIGN_CALLS = frozenset(
    ("toolCalls", "toolInvocations", "toolUse", "toolResult", "functionCall", "function_calls")
)
_ABOUT_CALLS = re.compile("tool|function|call", re.IGNORECASE)
_NO_CALLS = ("mcp_list_tools", "additional_tools")


class EntryError(HoldfireError):
    def __init__(self, index: int, cause: object) -> None:
        super().__init__(f"message {index + 1}: {cause}")
        self.index = index


def is_message(entry: Any) -> bool:
    """Whether a list that holds this is a conversation. A list of staff has roles too."""
    if not isinstance(entry, dict):
        return False
    inner = entry if "role" in entry else _unwrapped(entry)
    if isinstance(role := inner.get("role"), str):
        return not _BODIES.isdisjoint(inner) or role == "assistant"
    if responses.is_item(inner.get("type")):
        return "call_id" in inner or inner["type"] in ("function_call", "mcp_call")
    return (message := langchain.as_chat(inner)) is not None and message["role"] != "system"


def read_turns(entries: Sequence[Any]) -> list[Turn]:
    """Each call holds its result, and has an id of its own. Reasoning is left out."""
    reader = MessageReader()
    reader.read(entries)
    return reader.trace().turns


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


class MessageReader(TurnBuilder):
    def __init__(self, *, is_excerpt: bool = False) -> None:
        super().__init__(is_excerpt=is_excerpt)
        self._items: set[tuple[str, str]] = set()
        self._users_calls: set[Any] = set()

    def read(self, entries: Sequence[Any], start: int = 0) -> None:
        for index, entry in enumerate(entries[start:], start):
            try:
                self.add(entry)
            except HoldfireError as error:
                raise EntryError(index, error) from None
            except MISSHAPEN:
                raise EntryError(index, "a field is missing or has the wrong type") from None

    def add(self, message: Any) -> None:
        if not isinstance(message, dict):
            raise HoldfireError("expected a message, with a `role`")
        written, content = message.get("role"), message.get("content")
        if type(content) is str and content and len(message) == 2:  # Most messages are only text.
            if written == "user":
                return self.text(written, content)
            if written == "assistant":
                return self.assistant(content, [])
        if not isinstance(written, str) or (not content and "parts" in message):
            return self._add_other(message)
        if "type" in message and responses.is_item(message["type"]):
            return responses.add_item(self, message, self._items)
        role = _ROLES.get(written) or _ROLES.get(written.strip().lower())
        if role == "assistant":
            return self._add_assistant(message, content)
        if role == "tool":
            return self._add_result(message, content)
        if role is None:
            raise unknown("role", written, _ROLES)
        if content and isinstance(content, str) and not message.get("tool_calls"):
            return self.text(role, content)
        return self._add_blocks(role, message, content)

    def _add_other(self, entry: dict[str, Any]) -> None:
        kind = entry.get("type")
        if responses.is_item(kind):
            responses.add_item(self, entry, self._items)
        elif (inner := _unwrapped(entry)) is not entry:
            self.add(inner)
        elif "parts" in entry:
            for message in (gemini if gemini.is_content(entry) else genai).as_chat(entry):
                self.add(message)
        elif translated := langchain.as_chat(entry):
            self.add(translated)
        elif kind is None:
            raise HoldfireError("expected a message, with a `role`")
        elif kind not in _NO_CALLS:  # Other items, such as `reasoning`, are passed over.
            _refuse_calls(entry, "tool_calls")

    def _add_assistant(self, message: dict[str, Any], content: Any) -> None:
        listed = message.get("tool_calls")
        if not listed and (single := message.get("function_call")):
            listed = [single]
        if not (listed or _FOREIGN_CALLS.isdisjoint(message)):
            _refuse_calls(message)
        if "parts" in message and not listed:
            for part in message["parts"] or ():
                _checked(part)
        calls = list(map(_call, listed)) if listed else []
        if not content or isinstance(content, str):
            return self.assistant(content or "", calls)
        if not isinstance(content, list):
            return self.assistant(
                text_of(_checked(content) if is_block(content) else content), calls
            )
        texts: list[Any] = []
        for block in content:
            kind = block["type"] if is_block(block) else ""
            if kind in ("server_tool_use", "mcp_tool_use") or (kind == "tool_use" and not listed):
                calls.append(_call(block))
            elif kind.endswith("_tool_result"):
                self.assistant(text_of(texts or None), calls)
                texts, calls = [], []
                self._add_hosted_result(block)
            elif kind == "compaction":
                summary = text_of(block.get("content"))
                self.compact(summary, [Turn("user", summary)])
            elif kind != "tool_use":
                texts.append(_checked(block))
        return self.assistant(text_of(texts or None), calls)

    def _add_hosted_result(self, block: dict[str, Any]) -> None:
        body = block.get("content")
        is_error = block.get("is_error") is True or (
            isinstance(body, dict) and bool(body.get("error_code") or body.get("return_code"))
        )
        if call := self.call_with(block["tool_use_id"]):
            self.hosted_result(call, body, is_error)

    def _add_result(self, message: dict[str, Any], content: Any) -> None:
        call_id = message.get("tool_call_id") or message.get("tool_use_id") or message.get("id")
        if self._users_calls and call_id in self._users_calls:
            return self._users_calls.remove(call_id)
        error = message.get("error")
        is_error = message.get("is_error") is True or message.get("status") == "error"
        if not content and isinstance(error, str):
            content = error
        return self.result(call_id, content, is_error or bool(error), message.get("name"))

    def _add_blocks(self, role: str, message: dict[str, Any], content: Any) -> None:
        """A user who has tools of their own is simulated, and the agent sees none of that."""
        self._users_calls.update(call.get("id") for call in message.get("tool_calls") or ())
        if isinstance(message.get("tools"), list):  # A Responses item may only add tools.
            self.tools += responses.flat_tools(message["tools"])
        elif _BODIES.isdisjoint(message):
            raise HoldfireError("it has no `content`")
        if isinstance(content, list):
            texts = []
            for block in content:
                if is_block(block) and block["type"] == "tool_result":
                    self._add_result(block, block.get("content"))
                else:
                    texts.append(_checked(block))
            content = texts
        self.text(role, text_of(content or None))


def _unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """The lines of many logs wrap a message."""
    if not isinstance(entry.get("role"), str):
        for inner in (entry.get("message"), entry.get("payload")):
            if isinstance(inner, dict) and is_message(inner):
                return inner
    return entry


def _call(entry: Any) -> RecordedCall:
    if not isinstance(entry, dict):
        raise HoldfireError("`tool_calls` must be a list of calls")
    fields = entry.get("function") or entry.get("custom") or entry
    if not isinstance(fields, dict):
        raise HoldfireError("a tool call needs a `name`")
    given = fields.get("arguments") or fields.get("input") or fields.get("args")
    if "custom" in entry and fields is entry["custom"]:  # Its input is free text.
        given = {"input": given}
    return recorded_call(entry.get("id"), fields.get("name"), given)


def _checked(block: Any) -> Any:
    if isinstance(block, dict) and block.get("type") != "text":
        _refuse_calls(block)
    return block


def _refuse_calls(data: dict[str, Any], *keys: str) -> None:
    """To pass over a call in a form that is not known would be to read half of the log."""
    signs = [key for key in data if (key in _FOREIGN_CALLS or key in keys) and data[key]]
    if _ABOUT_CALLS.search(kind := str(data.get("type", ""))):
        signs.append(kind[:60])
    if signs:
        raise HoldfireError(f"`{signs[0]}` belongs to a format that is not read")
