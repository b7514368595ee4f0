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
_CONVERSATION_IDS = dict.fromkeys(
    ("conversation_id", "conversationId", "thread_id", "threadId", "session_id", "sessionId")
)
_REPLIES = frozenset(("response", "output", "choices", "candidates"))
_NOT_READ = {
    "attachments": ("events", "Inspect's logs"),
    "run_type": ("inputs", "LangSmith's runs"),
    "observations": ("htmlPath", "Langfuse's traces"),
    "parentObservationId": ("traceId", "Langfuse's traces"),
}
"""Two keys that mark each format whose messages look readable, but are repeated or incomplete."""
_SIGNS = frozenset((*_REPLIES, *_NOT_READ, "operationName", "startTimeUnixNano", "start_time"))

_NESTED = frozenset((dict, list))

Place = tuple[str | int, ...]


@dataclass(slots=True)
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
        for call in trace.calls:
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
    if not isinstance(value, dict) or _ENTRY_KEYS.isdisjoint(value):  # As most other data is.
        return False
    return is_message(value) or claude_code.is_line(value) or codex.is_line(value)


class Finder:
    def __init__(self, data: Any, place: Place = ()) -> None:
        self.found: list[Found] = []
        self.spans: list[dict[str, Any]] = []
        self._place = place
        try:
            self._search([data] if is_entry(data) else data, place, {})
        except RecursionError:
            self.found = [refusal(_path(place), "it is nested too deeply")]
        except MISSHAPEN:
            self.found = [refusal(_path(place), "a field is missing or has the wrong type")]

    def conversations(self) -> list[Found]:
        """At least one, which may only be a refusal."""
        found, path = self.found, _path(self._place)
        if not self.spans:
            return found or [refusal(path, f"it holds no list of {FORMATS}")]
        try:
            named = stitching.conversations(self.spans)
            found = found + [Found(_path((*self._place, name)), read) for name, read in named]
        except (*MISSHAPEN, RecursionError):
            found = [*found, refusal(path, "a span lacks its ids or its start time")]
        return found or [refusal(path, "its spans hold no messages; record their content")]

    def _search(self, data: Any, place: Place, holder: dict[str, Any]) -> None:
        if isinstance(data, dict):
            if _SIGNS.isdisjoint(data) or not self._take_whole(data, place):
                for key, value in data.items():
                    if type(value) in _NESTED and value:
                        self._search(value, (*place, key), data)
        elif isinstance(data, list) and not self._take_list(data, place, holder):
            missed = []
            before = len(self.found)
            for index, value in enumerate(data):
                if type(value) in _NESTED:
                    count = len(self.found)
                    self._search(value, (*place, index), {})
                    if len(self.found) == count and place == self._place and not is_empty(value):
                        missed.append(_path((*place, index)))
            if missed and len(self.found) > before and not self.spans:
                more = f"and in {len(missed) - 1:,} more records, " if missed[1:] else ""
                self.found.append(refusal(missed[0], f"{more}there is no list of {FORMATS}"))

    def _add(
        self, place: Place, read: Callable[..., Trace], entries: list[Any], *more: Any
    ) -> None:
        path = _path(place)
        if len(entries) > MAX_ENTRIES:
            cause = f"the conversation is over the limit of {MAX_ENTRIES:,} messages"
            self.found.append(refusal(path, cause))
        else:
            self.found.append(Found(path, partial(read, entries, *more)))

    def _take_list(self, data: list[Any], place: Place, holder: dict[str, Any]) -> bool:
        if (first := next(filter(is_entry, data), None)) is None:
            return False
        read: Callable[[list[Any]], Trace] = partial(_read_messages, request=holder)
        groups = {"": data}
        if claude_code.is_line(first):
            read, groups = claude_code.read, claude_code.by_agent(data)
        elif codex.is_line(first):
            read = codex.read
        elif not _CONVERSATION_IDS.keys().isdisjoint(first):
            groups = _by_id(data, next(key for key in _CONVERSATION_IDS if key in first))
        for name, entries in groups.items():
            self._add((*place, str(name)) if len(groups) > 1 else place, read, entries)
        return True

    def _take_whole(self, data: dict[str, Any], place: Place) -> bool:
        if spans.is_span(data):
            self.spans.append(data)
            return True
        for key, (other, name) in _NOT_READ.items():
            if key in data and other in data:
                cause = f"{name} are not read; give {FORMATS}"
                self.found.append(refusal(_path(place), cause))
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


def _path(place: Place) -> str:
    return ".".join(map(str, place))


def is_empty(record: Any) -> bool:
    """Whether it is the record of a conversation in which nothing was said."""
    if isinstance(record, dict):
        return any(record.get(key) == [] for key in (*_HISTORIES, "traj"))
    return bool(record == [])


def _by_id(rows: list[Any], key: str) -> dict[str, list[Any]]:
    """A table of messages holds many conversations. A row with no id goes with the one before."""
    groups: dict[str, list[Any]] = {}
    name = ""
    for row in rows:
        if isinstance(row, dict) and row.get(key) is not None:
            name = str(row[key])
        groups.setdefault(name, []).append(row)
    return groups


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
    elif isinstance(tools := request.get("tools"), list):
        reader.tools += flat_tools(tools)
    if prompt := request.get("system") or request.get("instructions"):
        reader.text("system", text_of(prompt))
    reader.read(entries)
    trace = reader.trace()
    trace.session = str(next(filter(None, map(request.get, _CONVERSATION_IDS)), ""))
    trace.is_request = not request.keys().isdisjoint(_HISTORIES)
    return trace
