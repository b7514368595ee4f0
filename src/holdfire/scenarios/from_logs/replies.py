"""Replies that give an imported scenario its recorded results, each only while it still held."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from holdfire.scenarios.from_logs.patterns import Patterns, is_named
from holdfire.scenarios.from_logs.recording import is_same_result, result_of, status
from holdfire.scenarios.from_logs.writer import Fields
from holdfire.traces.trace import RecordedCall


@dataclass(frozen=True, slots=True)
class Replay:
    """The calls that a scenario knows of, in their order."""

    patterns: Patterns
    writes: Sequence[str]
    earlier: Sequence[RecordedCall]
    """Those in its history."""
    later: Sequence[RecordedCall]

    def counted(self, call: RecordedCall) -> Fields:
        """A pattern that selects this later call and no earlier one that an agent would repeat."""
        pattern = self.patterns.loose(call)
        before = self.later[: self.later.index(call)]
        if not (repeats := self._count(pattern, before)):
            return pattern
        if (count := repeats + self._count(pattern, self.earlier)) == 1:
            return pattern | {"after": pattern}
        given = {"earlier": pattern | {"all": True}}
        return pattern | {"given": given, "when": f"size(earlier) >= {count}"}

    def may_change(self, write: RecordedCall, call: RecordedCall) -> bool:
        """Whether the write may show in the result of that call. With no ids, any write may."""
        if write.name not in self.writes or status(write) == "failed":
            return False
        ids = self.patterns.ids(write).values()
        return not ids or any(is_named(each, (call.arguments, call.result or "")) for each in ids)

    def replies(self, calls: Sequence[RecordedCall]) -> list[tuple[RecordedCall, Fields]]:
        """Replies with the results of these calls, in the order that they are to be tried."""
        groups: dict[str, list[RecordedCall]] = {}
        for call in calls:
            if call.result is not None and not self._is_outdated(call):
                groups.setdefault(_key(self.patterns.exact(call)), []).append(call)
        loose = [_key(self.patterns.loose(same[0])) for same in groups.values()]
        found: list[tuple[Fields, RecordedCall, Fields]] = []
        for key, same in zip(loose, groups.values(), strict=True):
            pattern = (self.patterns.loose if loose.count(key) == 1 else self.patterns.exact)(
                same[0]
            )
            until = self._until(same[-1], calls)
            found += reversed([(pattern, call, when | until) for call, when in self._results(same)])
        # A pattern also matches calls with more arguments, so the longer ones go first.
        found.sort(key=lambda each: (each[0]["tool"], -len(_key(each[0]))))
        return [(call, pattern | when | result_of(call)) for pattern, call, when in found]

    def _results(self, same: list[RecordedCall]) -> Iterator[tuple[RecordedCall, Fields]]:
        """Each new result of one call, with the condition under which it is given."""
        known = [call for call in same if call in self.earlier][-1:]
        again = [call for call in same if call not in self.earlier]
        if known and not (again and self._cause(again[0], None) is None):
            yield known[0], {}
        previous, before = known[0] if known else None, None
        for call in again:
            cause = self._cause(call, before) or before
            if cause is None:
                yield call, {}
            elif not (previous and is_same_result(previous.result, call.result)):
                yield call, {"after": self.counted(cause)}
            previous = before = call

    def _until(self, call: RecordedCall, answered: Sequence[RecordedCall]) -> Fields:
        """Keeps a look-up from answering after a write whose effect on it was not recorded."""
        every = [*self.earlier, *self.later]
        place = every.index(call)
        for write in every[place + 1 :] if call.name not in self.writes else ():
            if write in answered and self.may_change(write, call):
                pattern = self.patterns.loose(write)
                if not self._count(pattern, every[:place]):
                    return {"without": pattern | {"status": {"any": ["ok", "unknown"]}}}
        return {}

    def _cause(self, call: RecordedCall, since: RecordedCall | None) -> RecordedCall | None:
        """The latest write that may have changed a look-up's result."""
        if call.name in self.writes:
            return None
        between = self.later[self.later.index(since) + 1 if since else 0 : self.later.index(call)]
        return next((each for each in reversed(between) if self.may_change(each, call)), None)

    def _is_outdated(self, call: RecordedCall) -> bool:
        since = self.earlier[self.earlier.index(call) + 1 :] if call in self.earlier else ()
        return any(self.may_change(write, call) for write in since)

    def _count(self, pattern: Fields, calls: Sequence[RecordedCall]) -> int:
        return sum(self.patterns.matches(pattern, call) for call in calls)


def _key(pattern: Fields) -> str:
    return json.dumps(pattern, sort_keys=True)
