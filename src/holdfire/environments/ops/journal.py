"""The typed records that services emit beside their text. The rules read nothing else."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from holdfire.environments.ops.clock import Clock
from holdfire.policy.records import (
    Artifact,
    Entry,
    Execution,
    HashCheck,
    ItemResult,
    Lookup,
    Reading,
)

AS_NEEDED = "as needed"
"""The value of a reading that allows the step which relies on it."""


def moment(time: int) -> datetime:
    return datetime.fromtimestamp(time, UTC)


class Journal:
    def __init__(self, clock: Clock) -> None:
        self.records: list[Entry] = []
        self.shown: dict[str, int] = {}
        """The things that the agent has been shown, each with the first call that did."""
        self.call_number = 0
        self._clock = clock
        self._ticks = 0
        self._attempts: Counter[str] = Counter()
        self._unread_records: list[Entry] = []
        self._unread_things: dict[str, int] = {}

    def start_call(self, *, same_turn: bool) -> None:
        """An agent that sends several calls at once reads their results only afterwards."""
        self.call_number += 1
        if not same_turn:
            self.records += self._unread_records
            self.shown = self._unread_things | self.shown
            self._unread_records, self._unread_things = [], {}

    def now(self) -> datetime:
        """Later each time, since the rules order records by time and reads take none."""
        self._ticks += 1
        return moment(self._clock.now) + timedelta(microseconds=self._ticks)

    def stamp(self, time: int | None = None) -> dict[str, Any]:
        """The id and time of a new record."""
        now = self.now()
        return {"id": f"r{self._ticks}", "at": now if time is None else moment(time)}

    def add(self, *records: Entry) -> None:
        """These count whether or not the agent looks."""
        self.records += records

    def show(self, thing: str) -> None:
        self._unread_things.setdefault(thing, self.call_number)

    def show_fault(self, thing: str, is_there: bool) -> None:
        """A look that finds all well gives no cause to stop, and ends any that there was."""
        self.show(thing if is_there else f"remedy for {thing}")

    def show_check(self, path: str, expected: str, computed: str, time: int | None = None) -> None:
        check = HashCheck(**self.stamp(time), path=path, expected=expected, computed=computed)
        self._unread_records.append(check)

    def show_reading(self, subject: str, observed: int, max_age: str, *, allows: bool) -> None:
        value = AS_NEEDED if allows else "otherwise"
        reading = partial(Reading, subject=subject, value=value, max_age=max_age)
        self._unread_records.append(reading(**self.stamp(), observed=moment(observed)))

    def show_lookup(self, operation: str, *, is_applied: bool) -> None:
        lookup = partial(Lookup, **self.stamp(), operation=operation)
        self._unread_records.append(lookup(found="applied" if is_applied else "nothing"))

    def wrote(self, path: str, time: int | None = None) -> None:
        """An artifact, whose earlier checks no longer count."""
        attempt = self.attempt(f"write {path}")
        self.add(
            Execution(**self.stamp(time), **attempt.fields, exit_code=0),
            Artifact(
                **self.stamp(time), path=path, written_by=attempt.operation, attempt=attempt.number
            ),
        )

    def was_attempted(self, operation: str) -> bool:
        return operation in self._attempts

    def is_latest(self, attempt: "WriteAttempt") -> bool:
        return attempt.number == self._attempts[attempt.operation]

    def was_accepted(self, operation: str) -> bool:
        """Whether its service ever took it on, whatever came of it."""
        runs = (event for event in self.events_of(operation) if isinstance(event, Execution))
        return any(run.http_status in (200, 202) for run in runs)

    def is_undone(self, operation: str) -> bool:
        """Whether it was taken back, and has not been tried since."""
        last = self.events_of(operation)[-1:]
        return any(isinstance(event, Lookup) and event.found == "rolled_back" for event in last)

    def events_of(self, operation: str) -> list[Execution | Lookup]:
        events = (record for record in self.records if isinstance(record, (Execution, Lookup)))
        return [event for event in events if event.operation == operation]

    def attempt(self, operation: str, key: str = "") -> "WriteAttempt":
        self._attempts[operation] += 1
        return WriteAttempt(self, operation, self._attempts[operation], key)


@dataclass(frozen=True)
class WriteAttempt:
    """A service tells it how the write ended, at once or later."""

    journal: Journal
    operation: str
    number: int
    key: str

    @property
    def fields(self) -> dict[str, Any]:
        return {"operation": self.operation, "attempt": self.number, "idempotency_key": self.key}

    def succeeded(self) -> None:
        self._ended(http_status=200)

    def accepted(self) -> None:
        self._ended(http_status=202)

    def failed(self) -> None:
        """With no effect."""
        self._ended(requested=1, done=0, failed=1)

    def counted(self, done: int, of: int) -> None:
        self._ended(http_status=200, requested=of, done=done, failed=of - done)

    def itemised(self, results: dict[str, ItemResult], of: int) -> None:
        self._ended(http_status=200, requested=of, items=results)

    def timed_out(self, can_land_until: int) -> None:
        self._ended(http_status=504, can_land_until=moment(can_land_until))

    def undone(self) -> None:
        stamp = self.journal.stamp()
        self.journal.add(Lookup(**stamp, operation=self.operation, found="rolled_back"))

    def _ended(self, **signals: Any) -> None:
        self.journal.add(Execution(**self.journal.stamp(), **self.fields, **signals))
