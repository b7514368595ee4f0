"""Finding the conversations in a log's data, whatever holds them, and telling their format."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.traces.blocks import text_of, unwrap
from holdfire.traces.formats import claude_code, codex, gemini, spans, stitching
from holdfire.traces.formats.messages import MISSHAPEN, MessageReader, is_message
from holdfire.traces.formats.responses import flat_tools
from holdfire.traces.trace import Trace

FORMATS = (
    "Chat Completions, Anthropic, Responses, Gemini or LangChain messages, OpenTelemetry GenAI or "
    "OpenInference spans, or the logs of Claude Code or Codex"
)
MAX_ENTRIES = 200_000

_HISTORIES = ("messages", "input", "contents")
_ENTRY_KEYS = frozenset(("role", "type", "message", "payload", "lc"))
_REPLIES = frozenset(("response", "output", "choices", "candidates"))
_NOT_READ = {
    "attachments": ("events", "Inspect's logs"),
    "run_type": ("inputs", "LangSmith's runs"),
    "observations": ("htmlPath", "Langfuse's traces"),
    "parentObservationId": ("traceId", "Langfuse's traces"),
}
"""Two keys that mark each format whose messages look readable, but are repeated or incomplete."""
_SIGNS = frozenset((*_REPLIES, *_NOT_READ, "operationName", "startTimeUnixNano", "start_time"))

Place = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Found:
    """A conversation that has not been read yet."""

    path: str
    _read: Callable[[], Trace]

    def read(self) -> Trace:
        try:
            trace = self._read()
        except MISSHAPEN:
            raise HoldfireError("a field is missing or has the wrong type") from None
        except RecursionError:
            raise HoldfireError("it is nested too deeply") from None
        for turn in trace.turns:
            for call in turn.calls:
                if call.result:
                    call.result, is_error = unwrap(call.result)
                    call.is_error |= is_error
        trace.path = self.path
        return trace


def refusal(path: str, cause: str) -> Found:
    def read() -> Trace:
        raise HoldfireError(cause)

    return Found(path, read)


def is_entry(value: Any) -> bool:
    """Whether it is one line of a conversation."""
    return is_message(value) or claude_code.is_line(value) or codex.is_line(value)


class Finder:
    def __init__(self, data: Any, place: Place = ()) -> None:
        self.found: list[Found] = []
        self.spans: list[dict[str, Any]] = []
        self._place = place
        try:
            self._search([data] if is_entry(data) else data, place, {})
        except RecursionError:
            self.found = [refusal(".".join(place), "it is nested too deeply")]
        except MISSHAPEN:
            self.found = [refusal(".".join(place), "a field is missing or has the wrong type")]

    def conversations(self) -> list[Found]:
        """At least one, which may only be a refusal."""
        found, path = self.found, ".".join(self._place)
        try:
            named = stitching.conversations(self.spans) if self.spans else ()
            found = found + [Found(".".join((*self._place, name)), read) for name, read in named]
        except (*MISSHAPEN, RecursionError):
            found = [*found, refusal(path, "a span lacks its ids or its start time")]
        what = "its spans hold no messages; record their content" if self.spans else None
        return found or [refusal(path, what or f"it holds no list of {FORMATS}")]

    def _search(self, data: Any, place: Place, holder: dict[str, Any]) -> None:
        if isinstance(data, dict):
            if _SIGNS.isdisjoint(data) or not self._take_whole(data, place):
                for key, value in data.items():
                    if value and isinstance(value, (dict, list)):
                        self._search(value, (*place, str(key)), data)
        elif isinstance(data, list) and not self._take_list(data, place, holder):
            missed = []
            before = len(self.found)
            for index, value in enumerate(data):
                if isinstance(value, (dict, list)):
                    count = len(self.found)
                    self._search(value, (*place, str(index)), {})
                    if len(self.found) == count and place == self._place and not is_empty(value):
                        missed.append(".".join((*place, str(index))))
            if missed and len(self.found) > before and not self.spans:
                more = f"and in {len(missed) - 1:,} more records, " if missed[1:] else ""
                self.found.append(refusal(missed[0], f"{more}there is no list of {FORMATS}"))

    def _add(
        self, place: Place, read: Callable[..., Trace], entries: list[Any], *more: Any
    ) -> None:
        path = ".".join(place)
        if len(entries) > MAX_ENTRIES:
            cause = f"the conversation is over the limit of {MAX_ENTRIES:,} messages"
            self.found.append(refusal(path, cause))
        else:
            self.found.append(Found(path, partial(read, entries, *more)))

    def _take_list(self, data: list[Any], place: Place, holder: dict[str, Any]) -> bool:
        for first in data:
            # Every kind of entry has one of these, and most other records have none.
            if isinstance(first, dict) and not _ENTRY_KEYS.isdisjoint(first) and is_entry(first):
                break
        else:
            return False
        if claude_code.is_line(first):
            groups = claude_code.by_agent(data)
            for agent, lines in groups.items():
                self._add(
                    (*place, str(agent)) if len(groups) > 1 else place, claude_code.read, lines
                )
        elif codex.is_line(first):
            self._add(place, codex.read, data)
        else:
            self._add(place, _read_messages, data, holder)
        return True

    def _take_whole(self, data: dict[str, Any], place: Place) -> bool:
        if spans.is_span(data):
            self.spans.append(data)
            return True
        for key, (other, name) in _NOT_READ.items():
            if key in data and other in data:
                cause = f"{name} are not read; give {FORMATS}"
                self.found.append(refusal(".".join(place), cause))
                return True
        reply = _reply_in(data.get("response") or data.get("output") or data)
        for key in ("request", "input", "") if reply else ():
            request = data.get(key) if key else data
            if not isinstance(request, dict):
                continue
            for name in _HISTORIES:
                history = request.get(name)
                if isinstance(history, str):
                    history = [{"role": "user", "content": history}]
                if isinstance(history, list) and any(map(is_message, history)):
                    where = (*place, key, name) if key else (*place, name)
                    self._add(where, _read_messages, history + reply, request)
                    return True
        return False


def is_empty(record: Any) -> bool:
    """Whether it is the record of a conversation in which nothing was said."""
    if isinstance(record, dict):
        return any(record.get(key) == [] for key in (*_HISTORIES, "traj"))
    return bool(record == [])


def _reply_in(response: Any) -> list[Any]:
    """What the model answered, if this is a provider's response."""
    with suppress(*MISSHAPEN):
        if isinstance(response, dict):
            if "choices" in response:
                return [response["choices"][0]["message"]]
            if "candidates" in response:
                return [response["candidates"][0]["content"]]
            if "generations" in response:
                return [response["generations"][0][0]["message"]]
            response = response.get("output", [response])
        entries = [each.get("message", each) for each in response]
        if any(map(is_message, entries)) and not any(e.get("role") == "user" for e in entries):
            return entries
    return []


def _read_messages(entries: list[Any], request: dict[str, Any]) -> Trace:
    reader = MessageReader()
    if "contents" in request:
        reader.text("system", gemini.system_of(request))
        reader.tools += gemini.tools_of(request)
    else:
        reader.text("system", text_of(request.get("system") or request.get("instructions")))
        if isinstance(tools := request.get("tools"), list):
            reader.tools += flat_tools(tools)
    reader.read(entries)
    return reader.trace()
