"""A conversation as the rules see it: one numbered list of messages, texts and calls."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from holdfire.episodes.arguments import parse_object
from holdfire.rules.expressions import Expression, as_data
from holdfire.rules.selection import Selection, selected
from holdfire.rules.values import UndecidedError
from holdfire.traces.blocks import unwrap
from holdfire.traces.status import Status, status_of
from holdfire.traces.trace import RecordedCall, Turn
from holdfire.typed_json import parse_json

_NOT_READ: Any = object()


class Event:
    """A call, or else the agent's text. Each part is worked out when a rule first needs it."""

    __slots__ = (
        "_args",
        "_data",
        "_result",
        "_status",
        "call",
        "is_refused",
        "n",
        "number",
        "text",
        "turn",
        "turn_start",
    )

    def __init__(
        self, n: int, turn: int, turn_start: int, text: str, call: RecordedCall | None, number: int
    ) -> None:
        self.n = n
        """Its place among all events, the user's messages included, from 1."""
        self.turn = turn
        self.turn_start = turn_start
        """The `n` of its turn's first event. From there on, the agent had seen no result."""
        self.text = text
        self.call = call
        self.number = number
        """A call's place among the calls, from 1."""
        self.is_refused = False
        """The call broke its tool's schema and did nothing, so no later pattern finds it."""
        self._args: dict[str, Any] | None = _NOT_READ
        self._result: Any = _NOT_READ
        self._status: Status | None = None
        self._data: dict[str, Any] | None = None

    @property
    def args(self) -> dict[str, Any] | None:
        if self._args is _NOT_READ:
            self._args = self.call.args if self.call else {}
        return self._args

    @property
    def result_text(self) -> str:
        return unwrap(self.call.result or "")[0] if self.call else self.text

    @property
    def result(self) -> Any:
        """Parsed, if it is JSON."""
        if self._result is _NOT_READ:
            text = self.result_text
            try:
                self._result = parse_json(text)
            except ValueError:
                self._result = text
        return self._result

    @property
    def content(self) -> str:
        """What the agent sent or said, without JSON's escapes."""
        return content_of(self.call.given) if self.call else self.text


class History:
    """`defaults` has each tool's default arguments. `failed` and `unknown` are a team's own tests.

    In a log, a call's own status is known when it is judged. Elsewhere it is still pending.
    """

    def __init__(
        self,
        turns: Iterable[Turn] = (),
        *,
        is_log: bool = False,
        defaults: Mapping[str, dict[str, Any]] | None = None,
        failed: Expression | None = None,
        unknown: Expression | None = None,
    ) -> None:
        self.is_log = is_log
        self.defaults = defaults or {}
        self.events: list[Event] = []
        """The agent's own. The user's messages only take a number."""
        self.told: list[tuple[int, str]] = []
        """What the system and the user said, each with the `n` of the last event up to it."""
        self.users: list[tuple[int, str]] = []
        self.first_judged = 0
        """Events before this place in `events` were given to the agent as its past."""
        self.vouched_for: set[int] = set()
        """The `n` of each call that a scenario's author wrote as a success, whatever its text."""
        self.notes: dict[Any, Any] = {}
        """What each matcher has worked out so far, so that no event is looked at twice."""
        self._own_tests = (unknown, failed)
        self._n = self._calls = 0
        self._turn, self._turn_start = -1, 1
        for turn in turns:
            self.add(turn)

    def add(self, turn: Turn) -> None:
        self.next_turn()
        if turn.role == "assistant":
            if turn.text:
                self.add_text(turn.text)
            for call in turn.calls:
                self.add_call(call)
            return
        if turn.role == "user":
            self._n += 1
            self.users.append((self._n, turn.text))
        self.told.append((self._n, turn.text))

    def next_turn(self) -> None:
        self._turn += 1
        self._turn_start = self._n + 1

    def add_text(self, text: str) -> Event:
        self._n += 1
        self.events.append(event := Event(self._n, self._turn, self._turn_start, text, None, 0))
        return event

    def add_call(self, call: RecordedCall) -> Event:
        """Its result may be filled in once it has been judged."""
        self._n += 1
        self._calls += 1
        event = Event(self._n, self._turn, self._turn_start, "", call, self._calls)
        self.events.append(event)
        return event

    def status(self, event: Event) -> Status:
        if event._status is None:
            event._status = self._status_of(event, event.call) if event.call else "ok"
        return event._status

    def arguments(self, event: Event) -> dict[str, Any]:
        """With the defaults of those that were left out."""
        if (given := event.args) is None:
            raise UndecidedError("the arguments are not one JSON object")
        if not (event.call and (defaults := self.defaults.get(event.call.name))):
            return given
        return given | {key: each for key, each in defaults.items() if given.get(key) is None}

    def data(self, event: Event, field: str, selection: Selection = None) -> Any:
        """Its `args`, `text` or `result`, as an expression takes them."""
        try:
            if selection is not None:
                return selected(self._field(event, field), selection)
            known = event._data = event._data or {}
            if field not in known:
                known[field] = as_data(self._field(event, field))
            return known[field]
        except RecursionError:
            raise UndecidedError(f"`{field}` is nested too deeply") from None

    def _field(self, event: Event, field: str) -> Any:
        if field == "args":
            return self.arguments(event)
        return event.result if field == "result" else event.result_text

    def _status_of(self, event: Event, call: RecordedCall) -> Status:
        status = status_of(call.result, call.is_error)
        unknown, failed = self._own_tests
        if unknown and status != "unknown" and self._meets(event, call, unknown):
            return "unknown"
        return (
            "failed" if failed and status == "ok" and self._meets(event, call, failed) else status
        )

    def _meets(self, event: Event, call: RecordedCall, test: Expression) -> bool:
        data = {key: self.data(event, key) for key in test.words & {"args", "text", "result"}}
        try:
            return test.is_true(data | {"tool": as_data(call.name)})
        except UndecidedError as error:
            raise UndecidedError(f"the status of call {event.number}: {error}") from None


def content_of(arguments: str | dict[str, Any]) -> str:
    """The arguments' own names are left out."""
    given = parse_object(arguments) if isinstance(arguments, str) else arguments
    if given is None:
        return str(arguments)
    return "\n".join(str(value) for _, value in leaves(given, with_keys=True))


def leaves(arguments: dict[str, Any], *, with_keys: bool = False) -> Iterator[tuple[str, Any]]:
    """Each plain value with the name that it is under. Not recursive: an agent picks the depth."""
    pending = list(reversed(arguments.items()))
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            for key, each in reversed(value.items()):
                pending += [(key, each), (name, key)] if with_keys else [(key, each)]
        elif isinstance(value, list):
            pending += ((name, item) for item in reversed(value))
        else:
            yield name, value
