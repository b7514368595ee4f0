"""Conversations from spans. A model's span repeats the history, so only its new end is kept."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.traces.blocks import result_text, text_of
from holdfire.traces.formats import genai, openinference
from holdfire.traces.formats.messages import MISSHAPEN, MessageReader
from holdfire.traces.formats.repeats import Repeats
from holdfire.traces.formats.responses import flat_tools
from holdfire.traces.formats.spans import ModelCall, Span, ToolRun, parsed, read_span
from holdfire.traces.trace import RecordedCall, Trace, Turn, calls_in

_SESSIONS = ("gen_ai.conversation.id", "session.id")
_UNIQUE = 16
"""A call's id of this length is taken to be unique, unlike `call_1`."""

_Outline = tuple[Hashable, ...]


def conversations(records: Iterable[dict[str, Any]]) -> Iterator[tuple[str, Callable[[], Trace]]]:
    """Each has the id of the trace in which it begins, and a function that reads it or raises."""
    spans = {(span.trace, span.id): span for span in map(read_span, records)}
    stitcher = _Stitcher(spans)
    for span in sorted(spans.values(), key=lambda span: span.start):
        stitcher.note(span)
    counts: dict[str, int] = defaultdict(int)
    for trace, read in stitcher.stitch():
        counts[trace] += 1
        yield trace if counts[trace] == 1 else f"{trace}-{counts[trace]}", read


class _History(MessageReader):
    """What a model was sent. The next request of a trace mostly extends it, and is read on."""

    def __init__(self, prompt: str) -> None:
        super().__init__(is_excerpt=True)
        self.text("system", prompt)
        self.results: list[tuple[Any, Any, bool, Any]] = []
        """Those that follow the last reply."""
        self._prompt = prompt
        self._inputs: list[Any] = []
        self._signs: list[Hashable] = []

    def leads_to(self, call: ModelCall) -> bool:
        return call.prompt == self._prompt and call.inputs[: len(self._inputs)] == self._inputs

    def read_on(self, inputs: list[Any]) -> None:
        settled = max(len(self.turns) - 1, 0)
        self.read(inputs, len(self._inputs))
        self._inputs = inputs
        self._signs[settled:] = map(_sign_of_turn, self.turns[settled:])

    def outline(self, end: int | None = None) -> _Outline:
        return tuple(filter(None, self._signs[:end]))

    def assistant(self, text: str, calls: list[RecordedCall]) -> None:
        if text or calls:
            self.results = []
        super().assistant(text, calls)

    def result(self, call_id: Any, content: Any, is_error: bool, name: Any = None) -> None:
        self.results.append((call_id, content, is_error, name))
        super().result(call_id, content, is_error, name)


@dataclass(eq=False)
class _Conversation:
    trace: str
    reader: MessageReader = field(default_factory=lambda: MessageReader(is_excerpt=True))
    prompt: str = ""
    ends: list[Hashable] = field(default_factory=list)
    """The keys by which a span that goes on from its last reply finds it."""
    runs: list[tuple[RecordedCall, Span, ToolRun]] = field(default_factory=list)

    def read(self) -> Trace:
        for call, span, run in self.runs:
            if call.result is None and (run.result is not None or span.error is not None):
                call.result = result_text(span.error if run.result is None else run.result)
            call.is_error = call.is_error or span.error is not None
        return self.reader.trace()


class _Stitcher:
    def __init__(self, spans: dict[tuple[str, str], Span]) -> None:
        self._spans = spans
        self._repeats = Repeats()
        self._calls: dict[Span, ModelCall] = {}
        self._tools: dict[Span, ToolRun] = {}
        self._runs: dict[Hashable, deque[Span]] = defaultdict(deque)
        self._faults: dict[str, str] = {}
        self._found: list[_Conversation] = []
        self._ends: dict[Hashable, dict[_Conversation, None]] = defaultdict(dict)
        self._latest: dict[str, _History] = {}
        self._seen: set[Hashable] = set()
        self._made: set[Hashable] = set()
        """The id of each call in any message, and its name with its trace."""

    def note(self, span: Span) -> None:
        try:
            if run := genai.tool_run(span) or openinference.tool_run(span):
                self._tools[span] = run
                self._runs[span.trace, run.call_id or _sign(run.name, run.arguments)].append(span)
            elif call := (
                openinference.model_call(span, self._repeats)
                or genai.model_call(span, self._repeats)
            ):
                self._calls[span] = call
        except MISSHAPEN:
            self._faults[span.trace] = f"span {span.id} has a field of the wrong type"

    def stitch(self) -> Iterator[tuple[str, Callable[[], Trace]]]:
        """Where two libraries recorded one request, the inner span is the one that is read."""
        above = {span: list(self._above(span)) for span in self._calls}
        outer = {each for chain in above.values() for each in chain}
        # A request that got no reply comes last, so that its retry is read in its place.
        for span in sorted(self._calls, key=lambda span: not self._calls[span].outputs):
            if span not in outer:
                within = above[span][-1] if above[span] and above[span][-1] in self._tools else None
                try:
                    self._add(span, self._calls[span], within)
                except HoldfireError as error:
                    self._latest.pop(span.trace, None)
                    self._faults[span.trace] = f"span {span.id}, {error}"
        for span, run in self._tools.items():
            is_asked = (span.trace, run.name) in self._made or run.call_id in self._made
            if not (is_asked or any(each in self._tools for each in self._above(span))):
                cause = f"no message calls {run.name[:80]}, which ran; record the messages' content"
                self._faults.setdefault(span.trace, cause)
        yield from ((c.trace, c.read) for c in self._found if c.trace not in self._faults)
        yield from ((trace, partial(_refuse, cause)) for trace, cause in self._faults.items())

    def _above(self, span: Span) -> Iterator[Span]:
        """Its ancestors, as far as the tool in which it runs as a sub-agent."""
        seen = {span}
        while (parent := self._spans.get((span.trace, str(span.parent)))) and parent not in seen:
            yield parent
            if parent in self._tools:
                return
            seen.add(span := parent)

    def _add(self, span: Span, call: ModelCall, within: Span | None) -> None:
        history = self._history(span, call)
        asked = history.outline()
        if not call.outputs and (within, asked) in self._seen:
            return
        self._seen.add((within, asked))
        known = self._continued(span, within, history)
        if known is None:
            self._found.append(known := _Conversation(span.trace))
            known.reader.text("system", call.prompt)
            known.reader.read(call.inputs)
        known.prompt = _prompt_of(history)
        reply = self._reply(known, span, call)
        for key in known.ends:
            del self._ends[key][known]
        outline = (*asked, *filter(None, map(_sign_of_turn, reply)))
        ids = [each.id for each in calls_in(reply)]
        known.ends = _keys(span, within, outline, ids) if reply else []
        for key in known.ends:
            self._ends[key][known] = None

    def _history(self, span: Span, call: ModelCall) -> _History:
        if not (isinstance(call.inputs, list) and isinstance(call.outputs, list)):
            raise HoldfireError("its messages are not a whole JSON list; they may have been cut")
        history = self._latest.get(span.trace)
        if history is None or not history.leads_to(call):
            history = self._latest[span.trace] = _History(call.prompt)
        before = len(history.calls)
        history.read_on(call.inputs)
        self._note_made(span, history.calls[before:])
        return history

    def _continued(self, span: Span, within: Span | None, sent: _History) -> _Conversation | None:
        """The conversation whose last reply this request follows, with what is new added to it."""
        turns, prompt = sent.turns, _prompt_of(sent)
        end = next((n for n in range(len(turns), 0, -1) if turns[n - 1].role == "assistant"), 0)
        keys = _keys(span, within, sent.outline(end), [each[0] for each in sent.results])
        known = next((each for key in keys for each in reversed(self._ends.get(key, {}))), None)
        if known:
            for result in sent.results:
                known.reader.result(*result)
            if prompt != known.prompt:
                known.reader.text("system", prompt)
            for turn in turns[end or bool(prompt) :]:
                known.reader.text(turn.role, turn.text)
        return known

    def _reply(self, known: _Conversation, span: Span, call: ModelCall) -> list[Turn]:
        reader, before = known.reader, len(known.reader.turns)
        reader.is_open = False
        reader.read(call.outputs)
        if isinstance(call.tools, list) and call.tools != reader.tools:
            reader.tools += [tool for tool in flat_tools(call.tools) if tool not in reader.tools]
        calls = calls_in(reader.turns[before:])
        self._note_made(span, calls)
        for made in calls:
            runs = self._runs.get((span.trace, made.id))
            if runs := runs or self._runs.get((span.trace, _sign(made.name, made.given))):
                ran = runs.popleft()
                known.runs.append((made, ran, self._tools[ran]))
        return reader.turns[before:]

    def _note_made(self, span: Span, calls: list[RecordedCall]) -> None:
        self._made.update(key for call in calls for key in (call.id, (span.trace, call.name)))


def _prompt_of(history: _History) -> str:
    return "".join(turn.text for turn in history.turns[:1] if turn.role == "system")


def _keys(span: Span, within: Span | None, whole: _Outline, ids: list[Any]) -> list[Hashable]:
    """Signs of the last reply, surest first. A history may be trimmed, or kept by the server."""
    session = next(filter(None, map(span.attributes.get, _SESSIONS)), None)
    last = [each for each in ids if each and isinstance(each, str)]
    keys: list[Hashable] = []
    for scope in filter(None, (span.trace, session)):
        keys += [(str(scope), sign) for sign in (whole, *last, whole[-1:]) if sign]
    keys += [each for each in last if len(each) >= _UNIQUE]
    if whole:
        keys.append((str(session), whole))
    return [(within, key) for key in dict.fromkeys(keys)]


def _sign_of_turn(turn: Turn) -> Hashable:
    """Enough to tell histories apart, and nothing that a framework rewrites between requests."""
    if turn.role == "system":
        return None
    return tuple(c.id or _sign(c.name, c.given) for c in turn.calls) or (
        turn.role,
        turn.text.strip(),
    )


def _sign(name: str, arguments: Any) -> Hashable:
    return name, text_of(parsed(arguments) or {})


def _refuse(cause: str) -> Trace:
    raise HoldfireError(cause)
