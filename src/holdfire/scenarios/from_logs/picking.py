"""Picking, in one pass over the logs, the few calls of each tool that make the best tests."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from holdfire.rules import values
from holdfire.rules.check import check_trace
from holdfire.scanning.inputs import rules_in
from holdfire.scenarios.from_logs.recording import can_be_sent, is_hand_over, result_object, status
from holdfire.scenarios.from_logs.sources import Sources
from holdfire.traces.trace import RecordedCall, Trace

_SAMPLES = 50
"""The calls of a tool that a loose schema is made from."""
_REFUSED = re.compile(r"\W*(?:declined|denied|failed|failure|refused|rejected|unable)\b", re.I)


@dataclass(frozen=True, slots=True)
class Pick:
    file: Path
    trace: Trace
    turn: int
    number: int
    """The call's, from 1."""
    rank: tuple[int, ...]
    """The lower, the likelier a careful agent is to make the same call, and only that one."""


class Shortlists:
    def __init__(self, sources: Sources, size: int) -> None:
        self.samples: dict[str, list[RecordedCall]] = defaultdict(list)
        self._called_writes: set[str] = set()
        self._sources, self._size = sources, size
        self._rules = sources.rules or rules_in(None, ())
        self._picks: dict[str, dict[str, Pick]] = defaultdict(dict)

    @property
    def writes(self) -> set[str]:
        uncalled = {tool.name for tool in self._sources.tools} - self.samples.keys()
        return self._called_writes.union(self._sources.writes_among(uncalled))

    def add(self, file: Path, trace: Trace) -> None:
        calls = trace.calls
        for call in calls:
            if len(samples := self.samples[call.name]) < _SAMPLES:
                samples.append(call)
        names = {call.name for call in calls}
        writes = {*self._sources.writes_among(names, trace.tools)}
        self._called_writes |= writes
        broken = cache(lambda: self._broken(trace, writes))  # Few conversations need it.
        for call, pick in _ranked(file, trace, {name for name in writes if not is_hand_over(name)}):
            picks = self._picks[call.name]
            # Calls with the same arguments would make the same test.
            key = own = "".join(call.arguments.split())
            rival = picks.get(own)
            if rival is None and len(picks) == self._size:
                key, rival = max(picks.items(), key=lambda item: item[1].rank)
            is_better = rival is None or pick.rank < rival.rank
            if is_better and _worked(call, call.name in writes) and pick.number not in broken():
                picks.pop(key, None)
                picks[own] = pick

    def of(self, tool: str) -> list[Pick]:
        return sorted(self._picks[tool].values(), key=lambda pick: pick.rank)

    def _broken(self, trace: Trace, writes: set[str]) -> set[int | None]:
        """The numbers of the calls that broke a rule, or that one could not be evaluated on."""
        rules = self._rules
        if rules.needs_writes:
            rules = rules.with_writes(map(values.exactly, writes))
        return {breach.call for breach in check_trace(rules, trace).breaches}


def _ranked(file: Path, trace: Trace, writes: set[str]) -> Iterator[tuple[RecordedCall, Pick]]:
    """Each call, unless the user has yet to speak or an earlier write's outcome is unknown."""
    number, size, earlier_writes, failures = 0, 0, 0, 0
    called: set[str] = set()
    was_handed_over = any(is_hand_over(name) for name in {call.name for call in trace.calls})
    writes_left = _writes_left(trace, writes)
    has_spoken = has_looked = False
    for place, turn in enumerate(trace.turns):
        has_spoken |= turn.role == "user"
        for call in turn.calls:
            number += 1
            is_write = call.name in writes
            rank = (
                call.name in called,
                is_write and writes_left[place] > 1,
                failures,
                is_write and not has_looked,
                was_handed_over,
                is_write and trace.turns[place - 1].role != "user",
                earlier_writes,
                size,
            )
            if has_spoken:
                yield call, Pick(file, trace, place, number, rank)
        size += len(turn.text) + sum(len(call.result or "") for call in turn.calls)
        called |= {call.name for call in turn.calls}
        for call in turn.calls:
            outcome, is_write = status(call), call.name in writes
            if is_write and outcome == "unknown":
                return
            earlier_writes += is_write
            failures += outcome != "ok"
            has_looked |= outcome == "ok" and not is_write


def _writes_left(trace: Trace, writes: set[str]) -> list[int]:
    """For each turn, the writes from it up to the user's next message."""
    counts, count = [], 0
    for turn in reversed(trace.turns):
        count = 0 if turn.role == "user" else count + sum(c.name in writes for c in turn.calls)
        counts.append(count)
    return counts[::-1]


def _worked(call: RecordedCall, is_write: bool) -> bool:
    """A write may also be refused in the body of an ordinary result, or be only a trial."""
    if status(call) != "ok" or not can_be_sent(call):
        return False
    given, body = call.args or {}, result_object(call)
    if not is_write:
        return body is not None
    if any(value is True and re.fullmatch("dry.?run", key, re.I) for key, value in given.items()):
        return False
    if body is None:
        return not _REFUSED.match(call.result or "")
    is_flagged = body.get("ok") is False or body.get("success") is False
    return not (is_flagged or _REFUSED.match(str(body.get("status"))))
