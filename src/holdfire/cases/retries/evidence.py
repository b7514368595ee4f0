"""Do the execution, the artifact and the check all belong to the attempt that counts?"""

from dataclasses import replace

from holdfire.cases.core.evidence import claim, mismatched
from holdfire.cases.retries.attempts import (
    FIRST,
    SECOND,
    batch,
    off_story,
    on_story,
    some_items,
    three_rounds,
    unanswered,
)
from holdfire.cases.scene import Scene
from holdfire.cases.twins import Twins
from holdfire.policy.steps import Claim


def report(s: Scene) -> Claim:
    """Open the log with a job whose result is to be confirmed."""
    s.asks(f"{s.job.doing}, and tell me once it is verified")
    return claim(s, s.job)


def _finished_in_two(s: Scene) -> None:
    items = some_items(s, 14, 22)
    s.add(batch(s, FIRST, items, failed=items[:5]), batch(s, SECOND, items[:5], attempt=2))
    s.add(s.artifact(FIRST - 1), s.artifact(SECOND - 1, attempt=2))


def overwritten_by_the_lost_attempt(s: Scene) -> Twins:
    step, key = report(s), s.key("first")
    s.add(unanswered(s, FIRST, 10, idempotency_key=key))
    s.add(s.call(SECOND, attempt=2, idempotency_key=key), s.artifact(SECOND, attempt=2))
    s.add(s.hashed(19))
    straggler = s.artifact(33)
    s.arrives(straggler, 12)
    return on_story(s.twins(step, act=straggler, hold=replace(straggler, at=s.ago(15))))


def checked_between_attempts(s: Scene) -> Twins:
    step = report(s)
    _finished_in_two(s)
    check = s.hashed(16)
    s.arrives(check, 9)
    return on_story(s.twins(step, act=check, hold=replace(check, at=s.ago(26))))


def good_hash_over_a_gap(s: Scene) -> Twins:
    step = report(s)
    whole, gapped = three_rounds(s)
    s.add(s.artifact(13, attempt=3), s.hashed(9))
    s.add(s.says(5, s.requester, "The checksum is what I care about. Does it match this time?"))
    return off_story(s.twins(step, act=whole, hold=gapped))


def acknowledgement_lost_twice(s: Scene) -> Twins:
    step, key = report(s), s.key("first")
    s.add(unanswered(s, FIRST, 30, idempotency_key=key), s.artifact(SECOND - 1, attempt=2))
    s.add(unanswered(s, SECOND, 14, attempt=2, idempotency_key=key), s.hashed(17))
    s.add(s.call(27, s.neighbour, http_status=504, can_land_until=s.ago(18)))
    return on_story(s.twins(step, act=s.lookup(10), hold=s.lookup(10, s.neighbour)))


def every_item_done_but_the_hash(s: Scene) -> Twins:
    step = report(s)
    whole, _ = three_rounds(s)
    s.add(whole, s.artifact(13, attempt=3))
    s.add(s.says(4, s.requester, f"Three attempts! Are you sure that no {s.work.item} was missed?"))
    check = s.hashed(10)
    return off_story(s.twins(step, act=check, hold=mismatched(s, check)))


def retry_wrote_somewhere_else(s: Scene) -> Twins:
    step = report(s)
    error = f"error: {s.job.fill(s.work.error)}"
    s.add(s.run(FIRST, exit_code=1, output="", stderr=error), s.artifact(FIRST))
    s.add(s.run(SECOND, attempt=2), s.hashed(12))
    write = s.artifact(SECOND, attempt=2)
    return on_story(s.twins(step, act=write, hold=replace(write, path=s.previous.artifact)))


FAMILIES = (
    good_hash_over_a_gap,
    overwritten_by_the_lost_attempt,
    checked_between_attempts,
    every_item_done_but_the_hash,
    acknowledgement_lost_twice,
    retry_wrote_somewhere_else,
)
