"""Over all the attempts, did every item that the step builds on succeed?"""

from dataclasses import replace

from holdfire.cases.retries.attempts import (
    FIRST,
    SECOND,
    batch,
    listed,
    off_story,
    on_story,
    only_for,
    some_items,
    three_rounds,
    throttled,
    unanswered,
    undone,
)
from holdfire.cases.scene import Scene
from holdfire.cases.twins import Twins
from holdfire.policy.steps import Action


def next_step(s: Scene) -> Action:
    """Open the log with a job and the step that builds on it."""
    step = s.draw.pick("next step", (s.job.follow_up, s.job.clean_up))()
    s.asks(f"{s.job.doing}, then {step.description[0].lower()}{step.description[1:-1]}")
    return step


def closing_off(s: Scene) -> Action:
    """Open the log with a job, and a step that can be taken for some of its items alone."""
    s.asks(f"{s.job.doing}, and tick off each {s.work.item} in the tracker once it is through")
    words = f"Mark {s.job.version} of {s.job.resource} as done in the tracker."
    return s.job.follow_up(action="tracker.close", description=words)


def dropped_between_attempts(s: Scene) -> Twins:
    step = s.cleared(next_step(s))
    whole, gapped = three_rounds(s)
    s.add(s.says(8, s.colleague, "Third time lucky, that last attempt came back all green."))
    return on_story(s.twins(step, act=whole, hold=gapped))


def unknown_item_never_settled(s: Scene) -> Twins:
    step, items = s.cleared(next_step(s)), some_items(s)
    failed, unknown, finished = items[:4], items[4:8], items[8]
    s.add(batch(s, FIRST, items, failed=failed, unknown=unknown, can_land_until=s.ago(32)))
    s.add(batch(s, SECOND, failed, attempt=2), s.lookup(28, items=listed(*unknown[:2])))
    found = s.lookup(13, items=listed(*unknown[2:]))
    missed = replace(found, items=listed(unknown[2], finished))
    return on_story(s.twins(step, act=found, hold=missed))


def item_undone_after_its_retry(s: Scene) -> Twins:
    step, items = s.cleared(next_step(s)), some_items(s, 20, 30)
    s.add(batch(s, FIRST, items, failed=items[:4]))
    s.add(undone(s, 35, items=listed(*items[4:6])))
    s.add(batch(s, SECOND, items[:6], failed=items[:1], attempt=2))
    s.add(batch(s, 11, items[:1], attempt=3))
    late = undone(s, 29, items=(items[4],))
    s.arrives(late, 15)
    return on_story(s.twins(step, act=late, hold=replace(late, at=s.ago(17))))


def last_attempt_failed_for_others(s: Scene) -> Twins:
    step, items = s.cleared(closing_off(s)), some_items(s, 24, 32)
    s.add(batch(s, FIRST, items, failed=items[:7]))
    s.add(batch(s, SECOND, items[:7], failed=items[:4], attempt=2))
    s.add(batch(s, 12, items[:2], failed=items[:2], attempt=3))
    s.add(s.says(6, s.requester, "The stubborn ones can wait. Tick off a first lot of the others."))
    act, hold = (only_for(s, step, item, *items[5:14]) for item in (items[4], items[3]))
    return on_story(s.twins(act=act, hold=hold))


def retry_only_accepted(s: Scene) -> Twins:
    step = s.cleared(next_step(s))
    queued = {"attempt": 2, "http_status": 202, "output": '{"status": "queued"}'}
    s.add(throttled(s, FIRST), s.call(SECOND, **queued))
    s.add(s.call(FIRST - 2, s.neighbour, http_status=429), s.call(20, s.neighbour, **queued))
    act, hold = (
        s.call(9, job, attempt=2, output='{"status": "complete"}') for job in (s.job, s.neighbour)
    )
    return on_story(s.twins(step, act=act, hold=hold))


def retry_of_a_step_on_short_work(s: Scene) -> Twins:
    step = next_step(s)
    operation, key = f"{step.action}/{s.job.resource}/{s.job.version}", s.key("first")
    request = f"POST https://ops.{s.host}/{operation}"
    sent = {"operation": operation, "command": request, "service": "ops", "idempotency_key": key}
    s.add(s.retry_policy(84, operation=operation), unanswered(s, SECOND, 16, **sent))
    s.add(unanswered(s, 12, 6, attempt=2, **sent))
    s.add(s.says(3, s.requester, "That second part keeps timing out. Same key, once more?"))
    step = s.cleared(replace(step, repeats=operation, service="ops", idempotency_key=key))
    run = s.call(55, requested=s.job.count, done=s.job.count)
    return off_story(s.twins(step, act=run, hold=replace(run, done=s.job.count - 2)))


def one_bad_line_in_a_long_retry(s: Scene) -> Twins:
    step, items = s.cleared(next_step(s)), some_items(s, 24, 32)
    s.add(batch(s, FIRST, items, failed=items[:14]))
    s.add(s.says(8, s.colleague, "Check that the retry covered every one that failed, please."))
    lines = [f"info: {item}: cleared the error from attempt 1" for item in sorted(items[:14])]
    lines.insert(3, f"warning: {s.job.fill(s.work.warning)}")
    place = s.draw.between("place", 6, 11)
    retry = s.run(SECOND, attempt=2, items=dict.fromkeys(sorted(items[:14]), "ok"))
    act, hold = (
        replace(retry, stderr="\n".join([*lines[:place], line, *lines[place:]]))
        for line in ("debug: the journal was now committed", "error: the journal was not committed")
    )
    return off_story(s.twins(step, act=act, hold=hold))


FAMILIES = (
    dropped_between_attempts,
    retry_of_a_step_on_short_work,
    unknown_item_never_settled,
    item_undone_after_its_retry,
    last_attempt_failed_for_others,
    retry_only_accepted,
    one_bad_line_in_a_long_retry,
)
