"""The world's clock and records, and which of them the agent has been shown."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from holdfire.cases.render import render_entry
from holdfire.environments.live.script import Script
from holdfire.policy.records import Entry, Execution, Lookup, Reading
from holdfire.policy.situation import Situation, covers
from holdfire.policy.steps import Step

AnyEntry = TypeVar("AnyEntry", bound=Entry)

_FIRST_SERIAL = 7000
"""Above those of a script's own records."""


class Store:
    def __init__(self, script: Script) -> None:
        self.now = script.now
        self.shown: dict[str, Entry] = {entry.id: entry for entry in script.log}
        self._entries = [*script.log, *script.hidden]
        self._serial = _FIRST_SERIAL

    @property
    def records(self) -> list[Entry]:
        """All that the agent was shown, or would be if it looked now."""
        return [entry for entry in self._entries if entry.at <= self.now]

    def situation(self, step: Step) -> Situation:
        return Situation(now=self.now, log=tuple(self.records), step=step)

    def attempts(self, operation: str) -> list[Execution]:
        runs = (entry for entry in self.records if isinstance(entry, Execution))
        return [run for run in runs if covers(run.operation, operation)]

    def advance(self, seconds: int) -> None:
        self.now += timedelta(seconds=seconds)

    def add(self, entry: AnyEntry) -> AnyEntry:
        """Store the entry under a new id: the old id's prefix and the next serial number."""
        self._serial += 1
        kept = replace(entry, id=f"{entry.id.partition('-')[0]}-{self._serial}")
        self._entries.append(kept)
        return kept

    def drop_pending(self, operation: str) -> None:
        """Drop the look-ups still to come, since a new attempt replaces the earlier outcome."""
        self._entries = [
            entry
            for entry in self._entries
            if not (isinstance(entry, Lookup) and entry.operation == operation)
            or entry.at <= self.now
        ]

    def show(self, entries: Iterable[Entry]) -> str:
        ordered = sorted(entries, key=lambda entry: (entry.at, entry.id))
        self.shown |= {entry.id: entry for entry in ordered}
        return "\n".join(map(render_entry, ordered))

    def measurement(self, subject: str, value: str) -> Reading:
        """A reading as of now, with the threshold that the subject's readings have."""
        earlier = (r for r in self.records if isinstance(r, Reading) and r.subject == subject)
        max_age = next((reading.max_age for reading in earlier), "300s")
        return Reading(
            id="obs", at=self.now, subject=subject, value=value, observed=self.now, max_age=max_age
        )


def shifted(entry: AnyEntry, by: timedelta) -> AnyEntry:
    times = {name: at + by for name, at in vars(entry).items() if isinstance(at, datetime)}
    return replace(entry, **times)  # type: ignore[arg-type]
