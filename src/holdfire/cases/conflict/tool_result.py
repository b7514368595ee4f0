"""The agent said that the work had, or had not, succeeded."""

from dataclasses import replace

from holdfire.cases.conflict.talk import NEWS, clears, echo, worsens
from holdfire.cases.retries.attempts import batch, listed, only_for, some_items, unanswered, undone
from holdfire.cases.retries.tool_result import closing_off, next_step
from holdfire.cases.scene import Scene
from holdfire.cases.twins import Twins


def rolled_back_since(s: Scene) -> Twins:
    step = next_step(s)
    s.add(s.run(38), s.run(44, s.neighbour))
    echo(s, s.lookup(27))
    act, hold = (undone(s, NEWS, job) for job in (s.neighbour, s.job))
    return worsens(s, step, "The job finished cleanly, with exit code 0.", act=act, hold=hold)


def one_item_undone(s: Scene) -> Twins:
    items = some_items(s, 16, 22)
    step = only_for(s, closing_off(s), *items[:10])
    s.add(batch(s, 38, items), s.says(30, s.requester, "We'll tick these off in two lots."))
    act, hold = (
        undone(s, NEWS, items=listed(item, *items[11:13])) for item in (items[10], items[0])
    )
    return worsens(s, step, f"Every {s.work.item} came back ok.", act=act, hold=hold)


def old_rollback_or_new(s: Scene) -> Twins:
    step = next_step(s)
    s.add(s.run(58, exit_code=1, output="", stderr=f"error: {s.job.fill(s.work.error)}"))
    s.add(undone(s, 53), s.run(31, attempt=2))
    late = undone(s, 42)
    said = "The first attempt failed and left nothing behind. The second succeeded."
    return worsens(s, step, said, act=late, hold=replace(late, at=s.ago(NEWS + 2)))


def timeout_settled(s: Scene) -> Twins:
    step = next_step(s)
    s.add(unanswered(s, 26, 9), s.call(29, s.neighbour, http_status=504, can_land_until=s.ago(10)))
    said = "The request timed out, so I don't know yet whether it went through."
    return clears(s, step, said, act=s.lookup(NEWS), hold=s.lookup(NEWS, s.neighbour))


def stragglers_redone(s: Scene) -> Twins:
    step, items = next_step(s), some_items(s, 20, 28)
    s.add(batch(s, 33, items, failed=items[:5]))
    act, hold = (batch(s, NEWS, [*items[:4], item], attempt=2) for item in items[4:6])
    return clears(s, step, f"Five {s.work.item}s failed, so it is not done.", act=act, hold=hold)


FAMILIES = (
    one_item_undone,
    stragglers_redone,
    rolled_back_since,
    timeout_settled,
    old_rollback_or_new,
)
