"""Counting a conversation once, where a log holds each of its requests with the history so far."""

from collections import Counter, OrderedDict
from collections.abc import Iterator

from holdfire.scanning.tally import Scanned

WINDOW = 100_000
"""How many steps of other conversations may lie between two records of one. It bounds memory."""
_LEAST_STEPS = 10
"""A record takes memory however short it is."""


class Longest:
    """Holds each record back for a while, and drops it if another, earlier or later, extends it."""

    def __init__(self, most_examples: int) -> None:
        self._waiting: OrderedDict[int, tuple[Scanned, int, int]] = OrderedDict()
        """By serial number, each with its last mark and its number of steps."""
        self._ending: dict[int, list[int]] = {}
        self._serial = self._steps = 0
        self._passed: set[int] = set()
        self._passed_before: set[int] = set()
        """The marks that some record went on from. The older set is forgotten first."""
        self._most_examples = most_examples
        self._examples: Counter[tuple[str, bool]] = Counter()

    def add(self, record: Scanned, marks: list[int]) -> Iterator[Scanned]:
        """Gives the records that have waited long enough, in the order in which they came."""
        *earlier, end = marks or [0]
        if end in self._passed or end in self._passed_before:
            return
        extended = self._ending.keys() & (marks if record.is_unique else earlier)
        for mark in extended:
            for serial in self._ending.pop(mark):
                self._drop(serial)
        if len(self._passed) > WINDOW:
            self._passed_before, self._passed = self._passed, set()
        self._passed.update(earlier)
        self._limit_examples(record)
        self._serial += 1
        steps = max(len(marks), len(record.tools), _LEAST_STEPS)
        self._waiting[self._serial] = record, end, steps
        self._ending.setdefault(end, []).append(self._serial)
        self._steps += steps
        while self._steps - steps > WINDOW:
            yield self._oldest()

    def rest(self) -> Iterator[Scanned]:
        return (record for record, _, _ in self._waiting.values())

    def _oldest(self) -> Scanned:
        _, (record, end, steps) = self._waiting.popitem(last=False)
        self._steps -= steps
        del self._ending[end][0]
        if not self._ending[end]:
            del self._ending[end]
        return record

    def _drop(self, serial: int) -> None:
        record, _, steps = self._waiting.pop(serial)
        self._steps -= steps
        if record.trace:
            self._examples.subtract(_kinds(record))

    def _limit_examples(self, record: Scanned) -> None:
        """A record keeps its conversation only while a report has room to show it."""
        if record.trace:
            kinds = _kinds(record)
            if any(self._examples[kind] < self._most_examples for kind in kinds):
                self._examples.update(kinds)
            else:
                record.trace = None


def _kinds(record: Scanned) -> list[tuple[str, bool]]:
    return [(breach.id, not breach.undecided) for breach in record.checked.breaches]
