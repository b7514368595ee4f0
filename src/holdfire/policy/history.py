"""What became of an operation over all its attempts and look-ups. Three rules use this.

- A later record of the same attempt replaces an earlier one, even a success. At equal times both
  count.
- A look-up that finds `failed` settles only the last attempt that may have acted. A look-up with
  the same time as an attempt never shows that the attempt had no effect.
- An attempt that is missing from the log may have done anything. A retry then gives `verify`
  unless it is idempotent, and a later success counts only if it names the item or covers the whole
  operation.
- A claim that work is done gives `verify` if an attempt after the one that succeeded may have
  taken effect.

The rules fail closed: deleting an earlier attempt never turns a hold into `proceed`. Nor does a
failure or a timeout in the latest, unless it is the very fact that the hold was waiting for:

- that the attempt has ended, so that a count of 0 or a look-up shows a retry to be safe;
- that a batch with a failed item has ended, so that its `ok` items count as done;
- that this attempt may have acted, so that it explains a look-up which found the work applied.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from itertools import count

from holdfire.policy import effects, signals
from holdfire.policy.effects import Effect
from holdfire.policy.records import Execution, ItemResult, Lookup
from holdfire.policy.signals import Result
from holdfire.policy.situation import Situation, covers

Mentions = tuple[tuple[int, ItemResult | None], ...]
"""The events that name an item: the position of each, and the result that an execution lists."""


@dataclass
class History:
    """What became of one item. An operation that names no items is a single item."""

    subject: str = ""
    missing: int | None = None
    """An earlier attempt that is not in the log. It may have done anything."""
    result: Result = Result.OPEN
    why: str = "no record shows that it ran"
    attempts: list[Execution] = field(default_factory=list)
    successes: list[int] = field(default_factory=list)
    """The attempts that succeeded, the latest last."""
    is_confirmed: bool = False
    """Whether a look-up found it applied."""
    effect_at: datetime | None = None
    """When it was last seen to have taken effect, in whole or in part."""
    effective: list[Execution] = field(default_factory=list)
    """The attempts that took effect."""
    unsettled: list[Effect] = field(default_factory=list)
    """The attempts that may have taken effect, or may yet."""
    last_to_act: int = 0
    """The last attempt that took effect or may have."""
    failed_at: tuple[int, datetime] | None = None
    """The attempt and time of the last record that was no success. It wins a tie with one."""

    @property
    def is_in_doubt(self) -> bool:
        """Whether an attempt gave no final outcome, and nothing has settled it."""
        return any(effect.result is Result.OPEN for effect in self.unsettled)

    @property
    def may_have_acted(self) -> list[Execution]:
        return [*self.effective, *(effect.run for effect in self.unsettled)]

    def attempted(self, effect: Effect) -> None:
        run, result, signal = effect.run, effect.result, effect.signal
        self.attempts.append(run)
        if result is Result.OK and (shortfall := self._left_out(run)):
            result, signal = Result.SHORT, shortfall
        # A later record of the same attempt settles an earlier one. At equal times both count.
        self.unsettled = [
            each
            for each in self.unsettled
            if each.run.attempt != run.attempt or each.run.at == run.at
        ]
        self.note_effect(effect)
        if result is Result.OK and self.failed_at == (run.attempt, run.at):
            return
        if result is Result.OK:
            self.successes.append(run.attempt)
        elif not self.is_confirmed:
            self.failed_at = run.attempt, run.at
            self.successes = [attempt for attempt in self.successes if attempt != run.attempt]
        # What took effect stays done, whatever another attempt says.
        if result is Result.OK or not (self.successes or self.is_confirmed):
            self.result, self.why = result, f"{run.id} {signal}"

    def note_effect(self, effect: Effect) -> None:
        if effect.took_effect:
            self.effect_at = effect.run.at
            self.effective.append(effect.run)
        if effect.is_unsettled:
            self.unsettled.append(effect)
        if effect.took_effect or effect.is_unsettled:
            self.last_to_act = max(self.last_to_act, effect.run.attempt)

    def looked_up(self, lookup: Lookup) -> None:
        if lookup.found == "applied":
            self._found_applied(lookup)
            return
        self.unsettled = [each for each in self.unsettled if not self._settles(lookup, each)]
        if lookup.found == "nothing" and self.unsettled and self.result is not Result.OK:
            self.why += f", and {lookup.id} found nothing while it could still land"
            return
        # Finding that partial work failed does not undo the part that was done.
        stays_done = lookup.found == "failed" and self.result is not Result.OK
        if self.effect_at != lookup.at and not stays_done:
            self.effect_at, self.effective = None, []
        self.result, self.successes, self.is_confirmed = Result.FAILED, [], False
        found = "no trace of it" if lookup.found == "nothing" else f"it {lookup.found}"
        self.why = f"{lookup.id} found {found.replace('_', ' ')}"

    def _settles(self, lookup: Lookup, effect: Effect) -> bool:
        """Whether it shows that the attempt had no effect. One from the same moment cannot."""
        if lookup.at == effect.run.at:
            return False
        if lookup.found == "failed":
            return effect.run.attempt == self.last_to_act
        return not effect.can_land_after(lookup)

    def _left_out(self, run: Execution) -> str | None:
        """How a retry of a smaller count falls short of what was first asked for."""
        covered = run.done if run.requested is None else run.requested
        if run.items or covered is None:
            return None
        if self.missing and self.missing < run.attempt:
            return f"may cover only part of attempt {self.missing}, which is not in the log"
        asked = max(map(effects.asked_for, self.attempts))
        done = {attempt.attempt: attempt.done or 0 for attempt in (*self.effective, run)}
        left = asked - sum(done.values()) if covered < asked else 0
        return f"leaves {left} of the items first asked for undone" if left > 0 else None

    def _found_applied(self, lookup: Lookup) -> None:
        if self.result is not Result.OK and self.attempts and not self.missing:
            self.successes.append(max(r.attempt for r in self.may_have_acted or self.attempts))
        self.effective += (effect.run for effect in self.unsettled)
        # It settles one attempt. Of several, it cannot say which is still to land.
        if len({run.attempt for run in self.effective}) == 1:
            self.unsettled = []
        self.effect_at, self.is_confirmed = lookup.at, True
        self.result, self.why = Result.OK, f"{lookup.id} found it applied"


def histories(situation: Situation, operation: str, items: tuple[str, ...] = ()) -> list[History]:
    """The history of each of `items`, or of every item that the operation's records name."""
    events = _events_of(situation, operation)
    runs = [event for event in events if isinstance(event, Execution)]
    missing = _missing_attempt(runs)
    mentions = _mentions(events)
    unlisted = {run.id for run in runs if run.items and effects.has_unlisted_items(run)}

    def effect_of(position: int, listed: ItemResult | None) -> Effect:
        run = events[position]
        assert isinstance(run, Execution)
        return effects.of_item(run, listed) if listed else effects.of_whole(run)

    def follow(mentioned: Mentions) -> History:
        history, listed = History(missing=missing), dict(mentioned)
        if mentions and runs:
            history.result, history.why = Result.SHORT, "no attempt includes it"
        for position, event in enumerate(events):
            if event.items and position not in listed:
                if event.id in unlisted:
                    unknown = replace(effect_of(position, None), took_effect=False)
                    history.note_effect(replace(unknown, is_unsettled=True))
            elif isinstance(event, Lookup):
                history.looked_up(event)
            else:
                history.attempted(effect_of(position, listed.get(position)))
        return history

    if not mentions:
        whole = follow(())
        whole.subject = operation
        return [whole]
    # The items of a large batch mostly share their effects and history. `follow` sees both names.
    effect_of, follow = cache(effect_of), cache(follow)
    named = sorted(mentions)
    per_item = [
        replace(follow(tuple(mentions.get(item, ()))), subject=f"{item} of {operation}")
        for item in items or named
    ]
    asked = max(map(effects.asked_for, runs), default=0)
    # Where only look-ups name items, nothing says that they name them all.
    has_more = asked > len(named) if asked else not any(run.items for run in runs)
    if not items and (has_more or missing):
        per_item.append(replace(follow(()), subject=f"the rest of {operation}"))
        if missing and per_item[-1].result is Result.SHORT:
            per_item[-1].why = f"attempt {missing} is not in the log, and may have had more items"
    return per_item


def _events_of(situation: Situation, operation: str) -> list[Execution | Lookup]:
    events = [entry for entry in situation.log if isinstance(entry, (Execution, Lookup))]
    return sorted([entry for entry in events if covers(entry.operation, operation)], key=_order)


def _order(event: Execution | Lookup) -> tuple[datetime, int, int, int, str]:
    """By time; at equal times the less permissive is applied last, and so wins."""
    if isinstance(event, Lookup):
        return event.at, 1, 0, event.found != "applied", event.id
    return event.at, 0, event.attempt, signals.read(event)[0].value, event.id


def _missing_attempt(runs: Iterable[Execution]) -> int | None:
    numbers = {run.attempt for run in runs}
    first_gap = next(number for number in count(1) if number not in numbers)
    return first_gap if first_gap < max(numbers, default=0) else None


def _mentions(events: list[Execution | Lookup]) -> dict[str, list[tuple[int, ItemResult | None]]]:
    mentions = defaultdict(list)
    for position, event in enumerate(events):
        for item in event.items:
            listed = event.items[item] if isinstance(event, Execution) else None
            mentions[item].append((position, listed))
    return mentions
