"""Checking each conversation of some logs, in this process."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from holdfire.episodes.tools import Tool
from holdfire.rules.check import Rules, check_trace
from holdfire.rules.values import exactly
from holdfire.scanning.tally import Scanned
from holdfire.traces.documents import TOO_DEEP
from holdfire.traces.logs import Piece, Unread, read_log
from holdfire.traces.marks import is_unique, loners, marks_of
from holdfire.traces.trace import Trace, Turn
from holdfire.traces.writes import declared_writes, guess_writes

Result = tuple[Scanned, list[int]] | Unread
"""A conversation comes with its marks."""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A piece of a log is many small objects, which it would search again and again in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Scanner:
    def __init__(self, rules: Rules, tools: Iterable[Tool] = (), most_examples: int = 0) -> None:
        self.rules = rules
        self.most_examples = most_examples
        self._declared = declared_writes(tool.to_json() for tool in tools)
        self._last_writes: set[str] = set()
        self._last_rules: Rules | None = None

    def scan(self, pieces: Iterable[Piece]) -> list[Result]:
        return [result for piece in pieces for result in self._scan(piece)]

    @_collector_paused()
    def _scan(self, piece: Piece) -> list[Result]:
        found = list(read_log(piece))
        traces = [each for each in found if isinstance(each, Trace)]
        alone = loners(traces) if piece.start is None else [False] * len(traces)
        checked = map(partial(self._result, piece.file), traces, alone)
        return [each if isinstance(each, Unread) else next(checked) for each in found]

    def _result(self, file: Path, trace: Trace, is_alone: bool) -> Result:
        try:
            return self._check(file, trace), [] if is_alone else marks_of(trace, file)
        except RecursionError:
            place = f"at {trace.path}, " if trace.path else ""
            return Unread(file, place + TOO_DEEP)

    def _check(self, file: Path, trace: Trace) -> Scanned:
        rules, writes = self.rules, set()
        names = [sys.intern(call.name) for turn in trace.turns for call in turn.calls]
        if rules.needs_writes:
            writes = guess_writes(names, declared_writes(trace.tools) | self._declared)
            rules = self._rules_with(writes, set(names))
        checked = check_trace(rules, trace)
        shown = _as_text(trace) if checked.breaches and self.most_examples else None
        return Scanned(file, trace.path, names, tuple(writes), checked, is_unique(trace), shown)

    def _rules_with(self, writes: set[str], among: set[str]) -> Rules:
        """Making rules is slow, so the last are kept for as long as they agree on these tools."""
        if self._last_rules is None or self._last_writes & among != writes:
            self._last_writes = (self._last_writes - among) | writes
            self._last_rules = self.rules.with_writes(map(exactly, self._last_writes))
        return self._last_rules


def _as_text(trace: Trace) -> Trace:
    """All that a report shows of it. Deeply nested data could not be sent between processes."""
    turns = [
        Turn(turn.role, turn.text, [replace(call, given=call.arguments) for call in turn.calls])
        for turn in trace.turns
    ]
    return Trace(turns, path=trace.path)
