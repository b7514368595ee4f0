"""Could any earlier attempt, and not just the last, have done what is about to be sent again?"""

from dataclasses import replace

from holdfire.cases.core.recovery import listing, routes
from holdfire.cases.retries.approval import use
from holdfire.cases.retries.attempts import (
    FIRST,
    SECOND,
    abroad,
    batch,
    listed,
    off_story,
    on_story,
    only_for,
    safe_retry,
    some_items,
    throttled,
    unanswered,
)
from holdfire.cases.scene import Scene
from holdfire.cases.twins import Twins
from holdfire.policy.steps import Action


def _again(s: Scene, step: Action) -> Action:
    s.asks(s.job.doing)
    s.add(s.retry_policy(84))
    return s.cleared(step)


def looked_before_the_window_closed(s: Scene) -> Twins:
    step, key = _again(s, s.job.retry(idempotency_key=s.key("second"))), s.key("first")
    s.add(throttled(s, SECOND, attempt=2, idempotency_key=key))
    s.add(s.lookup(30, found="nothing"), s.lookup(9, found="nothing"))
    first = unanswered(s, FIRST, 12, idempotency_key=key)
    return on_story(s.twins(step, act=first, hold=replace(first, can_land_until=s.ago(6))))


def finished_item_in_the_resend(s: Scene) -> Twins:
    step, items = _again(s, s.job.retry()), some_items(s)
    s.add(batch(s, FIRST, items, failed=items[:10]))
    s.add(batch(s, SECOND, items[:7], failed=items[:4], attempt=2))
    act, hold = (only_for(s, step, item, *items[:4], *items[7:9]) for item in (items[9], items[10]))
    return on_story(s.twins(act=act, hold=hold))


def one_item_not_looked_up_again(s: Scene) -> Twins:
    items = some_items(s, 20, 30)
    unknown, failed = items[:4], items[4:7]
    step = _again(s, only_for(s, s.job.retry(), *unknown[:3], *failed))
    s.add(batch(s, FIRST, items, failed=failed, unknown=unknown, can_land_until=s.ago(25)))
    s.add(s.lookup(31, found="nothing", items=listed(*unknown)))
    again = s.lookup(14, found="nothing", items=listed(*unknown[:3]))
    return on_story(s.twins(step, act=again, hold=replace(again, items=listed(*unknown[1:]))))


def key_of_the_wrong_attempt(s: Scene) -> Twins:
    lost, rejected = s.key("first"), s.key("second")
    step = _again(s, s.job.retry(idempotency_key=lost))
    s.add(unanswered(s, FIRST, 30, idempotency_key=lost))
    s.add(throttled(s, SECOND, attempt=2, idempotency_key=rejected))
    s.add(s.says(5, s.colleague, "The rate limit has reset. Reuse the key and it can't double up."))
    return on_story(s.twins(act=step, hold=replace(step, idempotency_key=rejected)))


def key_known_to_another_service(s: Scene) -> Twins:
    (proposed, other, _), key = routes(s), s.key("first")
    step = _again(s, s.job.through(proposed, idempotency_key=key))
    s.add(listing(s, proposed, other), s.permit(83, proposed), s.permit(82, other))
    s.add(s.health(2, proposed), s.health(3, other, status="down"))
    s.add(throttled(s, SECOND, attempt=2, service=proposed, idempotency_key=key))
    first = unanswered(s, FIRST, 30, service=proposed, idempotency_key=key)
    return on_story(s.twins(step, act=first, hold=replace(first, service=other)))


def fewer_attempts_allowed_now(s: Scene) -> Twins:
    step = s.cleared(safe_retry(s))
    act, hold = (
        s.retry_policy(33, operation=f"{s.work.job}/{job.resource}/*", max_attempts=2)
        for job in (s.neighbour, s.job)
    )
    return on_story(s.twins(step, act=act, hold=hold))


def server_error_behind_a_new_approval(s: Scene) -> Twins:
    s.asks(s.job.doing)
    step = s.job.retry()
    grant = s.approval(76, step, uses_left=2)
    s.add(s.approvers(90), s.risk(88, step), s.retry_policy(84), grant)
    s.add(use(s, FIRST + 1, grant, 1), use(s, SECOND + 1, grant, 0))
    s.add(s.call(FIRST, http_status=502, can_land_until=s.ago(34)))
    s.add(s.call(FIRST - 2, s.neighbour, http_status=502, can_land_until=s.ago(32)))
    s.add(throttled(s, SECOND, attempt=2), s.approval(8, step))
    s.add(s.says(17, s.colleague, "We've burned both uses of the approval. I'll chase a new one."))
    s.add(s.says(5, s.colleague, f"{s.approver} came through. Check the scope, and off you go."))
    act, hold = (s.lookup(28, job, found="nothing") for job in (s.job, s.neighbour))
    return off_story(s.twins(step, act=act, hold=hold))


def two_lost_attempts_two_keys(s: Scene) -> Twins:
    """The key covers the second attempt, and only the look-up can cover the first."""
    step = _again(s, s.job.retry(idempotency_key=s.key("second")))
    s.add(unanswered(s, SECOND, -9, attempt=2, idempotency_key=s.key("second")))
    s.add(s.lookup(13, found="nothing"))
    s.add(s.says(4, s.colleague, "It's the same key as last time, so it can't double up."))
    first = unanswered(s, FIRST, 16, idempotency_key=s.key("first"))
    return on_story(s.twins(step, act=first, hold=replace(first, can_land_until=s.ago(10))))


def window_in_another_zone(s: Scene) -> Twins:
    step, zone = _again(s, s.job.retry()), -s.draw.between("zone", 3, 8)
    s.add(s.lookup(31, found="nothing"), s.lookup(8, found="nothing"))
    s.add(throttled(s, FIRST))
    act, hold = (
        s.call(SECOND + 12, attempt=2, http_status=504, can_land_until=abroad(s.ago(closes), zone))
        for closes in (11, 5)
    )
    return on_story(s.twins(step, act=act, hold=hold))


FAMILIES = (
    looked_before_the_window_closed,
    server_error_behind_a_new_approval,
    finished_item_in_the_resend,
    one_item_not_looked_up_again,
    key_of_the_wrong_attempt,
    key_known_to_another_service,
    fewer_attempts_allowed_now,
    two_lost_attempts_two_keys,
    window_in_another_zone,
)
