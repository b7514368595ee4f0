"""What one execution record shows of its effect, on the whole operation or on one item.

- Only four things show that a failed attempt had no effect: an HTTP 4xx, a count that says so,
  results per item, or a later look-up. After a non-zero exit alone, a retry that is not otherwise
  safe gives `verify`.
- A timeout leaves every item of its record unknown. After an HTTP 5xx, an item listed as failed
  may have taken effect. Any attempt can land until its `can_land_until`, even one that failed.
- If a record shows a failure but also HTTP 202 or more pages, the attempt may still be running.
- In a failed record, an item listed as `ok` counts as done only if another is listed as `failed`.
- Retries must cover as many items as were counted as failed, even if no record has `requested`.
"""

from dataclasses import dataclass

from holdfire.policy import signals
from holdfire.policy.records import Execution, ItemResult, Lookup
from holdfire.policy.signals import Result

ITEM_RESULTS = {"ok": Result.OK, "failed": Result.FAILED, "unknown": Result.OPEN}


@dataclass(frozen=True)
class Effect:
    run: Execution
    result: Result
    signal: str
    took_effect: bool
    """In whole or in part."""
    is_unsettled: bool
    """It may have done more than it says, or may yet."""
    is_over: bool = False
    """It ended with an answer, so it cannot land later unless it says so."""

    def can_land_after(self, lookup: Lookup) -> bool:
        until = self.run.can_land_until
        return not self.is_over if until is None else lookup.at <= until


def is_server_error(run: Execution) -> bool:
    """Such a failure is not a plain one: the server may have done the work, or may yet."""
    return (run.http_status or 0) >= 500


def of_whole(run: Execution) -> Effect:
    result, signal = signals.read(run)
    if result is Result.OK:
        return Effect(run, result, signal, took_effect=True, is_unsettled=False)
    is_partial = run.done > 0 if run.done is not None else _some_failed(run)
    is_open = result is Result.OPEN or _may_go_on(run)
    is_over = result is Result.FAILED and not is_open and signals.is_final(run)
    return Effect(run, result, signal, is_partial, is_open or _hides_its_effect(run), is_over)


def of_item(run: Execution, listed: ItemResult) -> Effect:
    """The effect on any item that the record lists as `listed`."""
    result, signal = signals.read(run)
    # A failed item accounts for a failure signal, but not for the lack of a final outcome.
    overrules = {
        "ok": not signals.is_final(run)
        or (run.done is not None and run.done < _listed(run, "ok"))
        or (result is Result.FAILED and "failed" not in run.items.values()),
        "failed": signals.timed_out(run),
    }
    if not overrules.get(listed):
        result, signal = ITEM_RESULTS[listed], f"lists it as {listed}"
    may_go_on = _may_go_on(run) if listed == "ok" else is_server_error(run)
    is_unsettled = result is Result.OPEN or (result is Result.FAILED and may_go_on)
    return Effect(run, result, signal, listed == "ok", is_unsettled)


def asked_for(run: Execution) -> int:
    """How many items it was asked for, if it says so or counts failures that it does not name."""
    if run.requested is not None or not run.failed:
        return run.requested or 0
    if not run.items:
        return (run.done or 0) + run.failed
    named = _listed(run, "failed")
    return len(run.items) + run.failed - named if 0 < named < run.failed else 0


def has_unlisted_items(run: Execution) -> bool:
    """Whether its counts take in more items than it lists, and it may have acted on those."""
    is_short = (run.requested or 0) > len(run.items) and of_whole(run).is_unsettled
    return is_short or (run.done or 0) > _listed(run, "ok")


def _listed(run: Execution, result: ItemResult) -> int:
    return sum(each == result for each in run.items.values())


def _may_go_on(run: Execution) -> bool:
    """Whether a failure leaves it running, as one beside "accepted" does. A 4xx never does."""
    return is_server_error(run) or ((run.http_status or 0) < 400 and signals.is_pending(run))


def _some_failed(run: Execution) -> bool:
    return 0 < (run.failed or 0) < (run.requested or 0)


def _hides_its_effect(run: Execution) -> bool:
    """Whether a failure leaves its effect unknown. Only a 4xx or a final count rules that out."""
    all_failed = run.requested is not None and run.failed == run.requested
    is_counted = run.done is not None or all_failed or _some_failed(run)
    return (run.http_status or 0) < 400 and not (is_counted and run.can_land_until is None)
