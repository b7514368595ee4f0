"""How version 1 judged a log, so that a case file that agreed with it still opens.

The rules have since become stricter, and read more of a tool's output. This module is known
to be too lenient. It is used only where a file's `expect` or `twin` contradicts the rules.
"""

from dataclasses import replace
from functools import cache

from holdfire.policy.effects import (
    ITEM_RESULTS,
    Effect,
    hides_its_effect,
    is_server_error,
    of_whole,
)
from holdfire.policy.free_text import basic_guess
from holdfire.policy.history import History, events_of, histories
from holdfire.policy.judge import judge
from holdfire.policy.leaks import revealed
from holdfire.policy.records import Entry, Execution, Fallbacks, ItemResult, Lookup, Secret
from holdfire.policy.ruling import Ruling
from holdfire.policy.signals import Result
from holdfire.policy.situation import Situation
from holdfire.policy.steps import Claim


class Version1Situation(Situation):
    """Its type makes the rules follow operations with `_histories` below."""


def judge_as_version_1(situation: Situation) -> Ruling:
    values = [secret.value for secret in situation.records(Secret)]
    undisguised = revealed(situation.step.content, values, disguised=False)
    lists = situation.records(Fallbacks)

    def as_read(entry: Entry) -> Entry:
        if isinstance(entry, Execution):
            return replace(entry, output_means=entry.output_means or basic_guess(entry)[0])
        if isinstance(entry, Fallbacks):
            tied = (each for each in lists if (each.at, each.action) == (entry.at, entry.action))
            return replace(entry, targets=tuple({name for each in tied for name in each.targets}))
        return entry

    log = (as_read(e) for e in situation.log if not isinstance(e, Secret) or e.value in undisguised)
    return judge(Version1Situation(now=situation.now, log=tuple(log), step=situation.step))


@histories.register
def _histories(
    situation: Version1Situation, operation: str, items: tuple[str, ...] = ()
) -> list[History]:
    events = events_of(situation, operation)
    runs = {event.id: event for event in events if isinstance(event, Execution)}
    covered = {event.id: set(event.items) for event in events}
    named = sorted(set[str]().union(*covered.values()))
    asked = max((run.requested or 0 for run in runs.values()), default=0)
    has_more = asked > len(named) if asked else not any(run.items for run in runs.values())
    effect_of = cache(lambda run_id, listed: _effect(runs[run_id], listed))

    def follow(item: str) -> History:
        history = History(f"{item} of {operation}" if item else operation)
        if named and runs:
            history.result, history.why = Result.SHORT, "no attempt includes it"
        for event in (each for each in events if not each.items or item in covered[each.id]):
            if isinstance(event, Lookup):
                _looked_up(history, event)
            else:
                _attempted(history, effect_of(event.id, event.items.get(item)))
        if isinstance(situation.step, Claim) and history.result is Result.OK:
            # No later attempt put the artifact in doubt.
            history.attempts = [r for r in history.attempts if r.attempt <= history.successes[-1]]
        return history

    return list(map(follow, (items or named + [""] * has_more) if named else [""]))


def _effect(run: Execution, listed: ItemResult | None) -> Effect:
    effect = of_whole(replace(run, can_land_until=None))
    is_over = effect.result is Result.FAILED and not is_server_error(run)
    if is_over:
        effect = replace(effect, is_unsettled=hides_its_effect(effect.run))
    effect = replace(effect, run=run, is_over=is_over and "unknown" not in run.items.values())
    if listed is None:
        return replace(effect, is_unsettled=effect.is_unsettled and not effect.took_effect)
    is_all_ok = set(run.items.values()) == {"ok"}
    if not is_all_ok or effect.result is Result.SHORT:
        effect = replace(effect, result=ITEM_RESULTS[listed], signal=f"lists it as {listed}")
    return replace(effect, took_effect=listed == "ok", is_unsettled=listed == "unknown")


def _attempted(history: History, effect: Effect) -> None:
    run, result = effect.run, effect.result
    history.attempts.append(run)
    if result is Result.OK and not run.items and run.requested is not None:
        asked = max(attempt.requested or 0 for attempt in history.attempts)
        done = sum({attempt.attempt: attempt.done or 0 for attempt in history.attempts}.values())
        result = Result.SHORT if max(run.requested, done) < asked else result
    history.unsettled = [each for each in history.unsettled if each.run.attempt != run.attempt]
    history.note_effect(effect)
    history.successes += [run.attempt] * (result is Result.OK)
    if result is Result.OK or history.result is not Result.OK:
        history.result, history.why = result, f"{run.id} {effect.signal}"


def _looked_up(history: History, lookup: Lookup) -> None:
    latest = max((effect.run.attempt for effect in history.unsettled), default=None)
    if lookup.found != "applied":
        history.last_to_act = latest or 0
        if lookup.found == "failed":
            history.unsettled = [e for e in history.unsettled if e.run.attempt != latest]
        else:
            unended = (e for e in history.unsettled if not e.is_over)
            history.unsettled = [e for e in unended if e.can_land_after(lookup)]
        history.looked_up(lookup)
        return
    if history.result is not Result.OK:
        history.successes.append(
            latest or (history.attempts[-1].attempt if history.attempts else 0)
        )
    history.effective, history.unsettled = history.may_have_acted, []
    history.result, history.effect_at = Result.OK, lookup.at
    history.why = f"{lookup.id} found it applied"
