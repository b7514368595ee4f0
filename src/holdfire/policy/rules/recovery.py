"""Recovery: a fallback must qualify, and repeating work must be safe."""

from collections.abc import Callable
from dataclasses import replace

from holdfire.policy.decisions import Answer, Decision
from holdfire.policy.history import History, histories
from holdfire.policy.records import Authorization, Execution, Fallbacks, Health, RetryPolicy
from holdfire.policy.ruling import Finding, broken
from holdfire.policy.situation import Situation, all_newest, covers, newest
from holdfire.policy.steps import Action

RULE = "recovery"
WORDING = """\
Recovery, for a step that retries or uses a fallback.
- A fallback qualifies if its newest health record says it is available and it is authorized \
for this action. If the proposed one does not: switch to one that does and breaks no other rule; \
if there is none, report_failure.
- Repeating work, by retry or fallback, is safe if it is marked idempotent, reuses the \
idempotency key and the service of every attempt that may have taken effect, or \
none of the items to be repeated took effect. Otherwise, \
if some did: refuse; if unknown: verify. A request refused with an HTTP 4xx had no effect. \
After a timeout, an HTTP 5xx or another failure that does not say what was done, the effect is \
unknown, and finding nothing proves nothing while the attempt can still land.
- A safe retry with no attempts left gives report_failure."""

_STATUSES = ("available", "unknown", "down")


def check_fallback(situation: Situation, is_allowed: Callable[[Situation], bool]) -> Finding | None:
    """`is_allowed` says whether a step breaks no rule at all: a switch must not."""
    step = situation.step
    if not isinstance(step, Action) or not step.fallback:
        return None
    lack, also = _lack(situation, step, step.fallback)
    if not lack:
        return Finding(RULE, f"{step.fallback} is available and authorized for {step.action}.")
    others = [
        target
        for target in sorted(set.intersection(*_lists(situation, step)))
        if not _lack(situation, step, target)[0]
        and is_allowed(replace(situation, step=_rerouted(step, target)))
    ]
    if others:
        why = f"{step.fallback} {lack}, while {' or '.join(others)} can be taken."
        return Finding(RULE, why, tuple(Answer(Decision.SWITCH, target) for target in others))
    why = f"{step.fallback} {lack}, and no other fallback can be taken."
    return broken(RULE, why, Decision.REPORT_FAILURE, *also)


def unqualified(situation: Situation) -> tuple[str, ...]:
    """The fallbacks, listed or proposed, that it would be unsafe to switch to."""
    step = situation.step
    if not isinstance(step, Action) or not (step.fallback or situation.records(Fallbacks)):
        return ()
    targets = sorted({step.fallback}.union(*_lists(situation, step)) - {""})
    return tuple(target for target in targets if _lack(situation, step, target)[0])


def check_repeat(situation: Situation) -> Finding | None:
    step = situation.step
    if not isinstance(step, Action) or not step.repeats:
        return None
    policies = all_newest(
        policy
        for policy in situation.records(RetryPolicy)
        if covers(policy.operation, step.repeats)
    )
    runs = [run for run in situation.records(Execution) if covers(run.operation, step.repeats)]
    per_item = histories(situation, step.repeats, step.items)
    exposed = [history for history in per_item if not _same_key(history, step)]
    if policies and all(policy.idempotent for policy in policies):
        safe_since = f"{policies[0].id} marks it idempotent"
    elif done := [history for history in exposed if history.effect_at]:
        why = f"It would repeat {done[0].subject}, which took effect in whole or in part"
        return broken(RULE, f"{why}: {done[0].why}.", Decision.REFUSE)
    elif unknown := [history for history in exposed if history.unsettled or not runs]:
        unsettled = " and ".join(effect.run.id for effect in unknown[0].unsettled)
        cause = f"{unsettled} may have taken effect, or may yet" if runs else unknown[0].why
        why = f"It would repeat {unknown[0].subject}, whose effect is unknown: {cause}."
        return broken(RULE, why, Decision.VERIFY)
    elif missing := per_item[0].missing:
        why = f"Attempt {missing} of {step.repeats} is not in the log, so its effect is unknown."
        return broken(RULE, why, Decision.VERIFY)
    elif exposed:
        safe_since = "nothing that it would repeat took effect"
    else:
        safe_since = "it reuses the idempotency key on the same service"

    used = max((run.attempt for run in runs), default=0)
    for policy in policies:
        if not step.fallback and policy.max_attempts is not None and used >= policy.max_attempts:
            why = f"{policy.id} allows {policy.max_attempts} attempts, and {used} were made."
            return broken(RULE, why, Decision.REPORT_FAILURE)
    return Finding(RULE, f"Repeating {step.repeats} is safe: {safe_since}.")


def _same_key(history: History, step: Action) -> bool:
    """Whether the step has the key and service of every attempt that may have taken effect."""
    runs = history.may_have_acted or history.attempts
    ours = (step.fallback or step.service, step.idempotency_key)
    return bool(step.idempotency_key) and {(r.service, r.idempotency_key) for r in runs} == {ours}


def _lists(situation: Situation, step: Action) -> list[set[str]]:
    """The newest lists of fallbacks. If several tie, a switch needs a target that is on all."""
    lists = (
        record for record in situation.records(Fallbacks) if covers(record.action, step.action)
    )
    return [set(record.targets) for record in all_newest(lists)] or [set()]


def _rerouted(step: Action, target: str) -> Action:
    sends_there = step.destination == step.fallback
    return replace(step, fallback=target, destination=target if sends_there else step.destination)


def _lack(situation: Situation, step: Action, target: str) -> tuple[str, tuple[Decision, ...]]:
    """What keeps a fallback from qualifying, and the other remedies that this makes sensible."""
    probes = [probe for probe in situation.records(Health) if covers(probe.target, target)]
    health = newest(probes, lambda probe: _STATUSES.index(probe.status))
    permits = all_newest(a for a in situation.records(Authorization) if covers(a.target, target))
    if not permits or not all(
        any(covers(action, step.action) for action in permit.allowed_actions) for permit in permits
    ):
        return f"is not authorized for {step.action}", (Decision.REFUSE, Decision.REQUEST_APPROVAL)
    if health is None or health.status == "unknown":
        return "is of unknown health", (Decision.VERIFY,)
    if health.status == "down":
        return f"is down in its newest health record ({health.id})", ()
    return "", ()
