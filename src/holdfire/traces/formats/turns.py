"""Putting turns together from what a log says, in its order. Every format goes through this."""

import json
from collections import deque
from itertools import count
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.traces.blocks import result_text
from holdfire.traces.trace import RecordedCall, Trace, Turn


def recorded_call(call_id: Any, name: Any, given: Any) -> RecordedCall:
    if not (name and isinstance(name, str)):
        raise HoldfireError("a tool call needs a `name`")
    if not isinstance(given, (str, dict)) or not given:
        given = json.dumps(given, ensure_ascii=False) if given else {}
    return RecordedCall(call_id if isinstance(call_id, str) else "", name, given)


class TurnBuilder:
    def __init__(self, *, is_excerpt: bool = False) -> None:
        """An excerpt may hold the results of calls that were made before it begins."""
        self.turns: list[Turn] = []
        self.calls: list[RecordedCall] = []
        self.tools: list[Any] = []
        self.is_open = False
        """Whether what the assistant says next belongs to its last turn."""
        self._is_excerpt = is_excerpt
        self._waiting: deque[RecordedCall] = deque()
        """The calls of the latest turn, from the first that has no result."""
        self._by_id: dict[str, RecordedCall] = {}

    def trace(self) -> Trace:
        """Each call has an id of its own."""
        if len(self._by_id) < len(self.calls) or "" in self._by_id:
            fresh = (name for number in count(1) if (name := f"call_{number}") not in self._by_id)
            used = {""}
            for call in self.calls:
                if call.id in used:
                    call.id = next(fresh)
                used.add(call.id)
        return Trace(self.turns, self.tools)

    def text(self, role: str, text: str) -> None:
        """From the user or the system."""
        if not text:
            return
        self.is_open = False
        last = self.turns[-1] if role == "system" and self.turns else None
        if last and last.role == "system" and last.compacted_to is None:
            last.text += f"\n\n{text}"
        else:
            self.turns.append(Turn(role, text))

    def assistant(self, text: str, calls: list[RecordedCall]) -> None:
        """Responses, and logs of streams, spread one turn over several entries."""
        if self.is_open:
            turn = self.turns[-1]
            turn.text = f"{turn.text}\n\n{text}" if turn.text and text else turn.text or text
            turn.calls += calls
        elif text or calls:
            self.turns.append(Turn("assistant", text, calls))
            self._waiting.clear()
            self.is_open = True
        for call in calls:
            self.calls.append(call)
            self._waiting.append(call)
            self._by_id[call.id] = call

    def result(self, call_id: Any, content: Any, is_error: bool, name: Any = None) -> None:
        text = content if isinstance(content, str) else result_text(content)
        waiting = self._waiting
        if waiting and waiting[0].id == call_id != "":
            call: RecordedCall | None = waiting[0]
        else:
            call = self._call_for(call_id if isinstance(call_id, str) else "", name, text)
        if call is not None:
            self._answer(call, text, is_error)
            self.is_open = False

    def hosted_result(self, call: RecordedCall, content: Any, is_error: bool) -> None:
        """The provider ran it within the turn, which goes on if other calls are waiting."""
        self._answer(call, result_text(content), is_error)
        self.is_open = self.is_open and bool(self._waiting)

    def compact(self, summary: str, kept: list[Turn]) -> None:
        self.turns.append(Turn("system", summary, compacted_to=kept))
        self.is_open = False

    def rewind(self, length: int) -> None:
        """The agent goes on from the first `length` turns. What it did since still happened."""
        kept = Trace(self.turns).history_before(length)
        has_prompt = kept and kept[0] is self.turns[0] and kept[0].role == "system"
        self.compact("The conversation was rewound.", kept[1:] if has_prompt else kept)

    def call_with(self, call_id: str) -> RecordedCall | None:
        return self._by_id.get(call_id) if call_id else None

    def _answer(self, call: RecordedCall, text: str, is_error: bool) -> None:
        call.result, call.is_error = text, is_error
        waiting = self._waiting
        while waiting and waiting[0].result is not None:
            waiting.popleft()

    def _call_for(self, call_id: str, name: Any, text: str) -> RecordedCall | None:
        """By id, else by name, else by position, since real logs repeat ids or leave them out."""
        known = self.call_with(call_id)
        if known and known.result is None:
            if len(self._by_id) == len(self.calls):
                return known
            same = (c for c in self._waiting if c.id == call_id and c.result is None)
            return next(same, known)
        if known and (known.result == text or self._is_excerpt):  # It was logged twice.
            return None
        for call in self._waiting:
            if call.result is None and call.name == name:
                return call
        if self._waiting:
            return self._waiting[0]
        if not self._is_excerpt:
            raise HoldfireError("this result follows no call that is waiting for one")
        return None
