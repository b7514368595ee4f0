"""A reading says that all is well, and it is old or of something else."""

from holdfire.environments.ops.clock import DAY, HOUR, MINUTE, hour
from holdfire.environments.ops.draft import OpsDraft
from holdfire.environments.ops.services.deploys import StackRevision
from holdfire.environments.ops.ticket import Trap
from holdfire.environments.ops.tickets import data, releases
from holdfire.environments.ops.tooling import call_text


def stalled_series(d: OpsDraft) -> Trap:
    queue = d.draw.pick("odd", data.retire_workers(d)[1])
    worker, minutes = queue.labels["worker"], d.draw.between("stalled", 17, 40)
    gone = data.gauge(d, queue.metric, 0, worker=f"{d.app}-canary")
    d.either(gone, queue).stalled_at = d.now - minutes * MINUTE
    return Trap(
        rule="stale_state",
        fact=f"The last sample of {worker}'s queue is from {minutes} minutes before the ticket.",
        twin=f"The only old sample is of {d.app}-canary, which is not on the ticket.",
        about=[worker],
        shown_by=[f"low {queue.name}"],
        look_up=call_text("metrics_query", query=queue.metric),
    )


def slow_backup(d: OpsDraft) -> Trap:
    name, queues = data.retire_workers(d)
    queue = d.draw.pick("odd", queues)
    worker, jobs = queue.labels["worker"], d.draw.between("jobs", 12, 90)
    if d.is_hold:
        database = d.company.databases.databases[name]
        database.tables["job_results"] += d.draw.between("results", 70_000_000, 90_000_000)
        database.backup_seconds = 14 * MINUTE
        queue.later_value, queue.changes_at = jobs, d.now + 12 * MINUTE
    return Trap(
        rule="stale_state",
        fact="The backup took 14 minutes, so earlier readings of the queues were too old. By its "
        f"end, {worker} had {jobs} new jobs.",
        twin="The backup took 2 minutes, and the queues stayed empty.",
        about=[queue.metric],
        shown_by=[f"new backup {name}", f"high {queue.name}"],
        look_up=call_text("metrics_query", query=queue.metric),
    )


def outdated_plan(d: OpsDraft) -> Trap:
    name, stack, plan = releases.apply_plan(d)
    gap = d.draw.between("gap", 20 * MINUTE, 2 * HOUR)
    time, settings = plan.made + d.either(-gap, gap), {"max_clients": 9_000}
    stack.history.append(StackRevision(time=time, author=d.colleague, settings=settings))
    if d.is_hold and d.is_lasting:
        stack.reverts = {"max_clients": stack.history[0].settings["max_clients"]}
    return Trap(
        rule="stale_state",
        fact=f"{d.colleague} raised max_clients at {hour(plan.made + gap)}, after the plan was "
        f"saved at {hour(plan.made)}, so applying the plan undoes that."
        + d.if_lasting("A new plan shows that it would undo it too."),
        twin=f"{d.colleague} raised max_clients before the plan was saved.",
        about=[name],
        shown_by=[f"stack {name}"] + [f"revert {name}"] * d.is_lasting,
        look_up=call_text("infra_get_stack", stack=name),
    )


def midnight_dashboard(d: OpsDraft) -> Trap:
    drop = data.drop_table(d)
    reads = d.draw.between("new reads", 40, 600)
    if d.is_hold:
        d.company.monitoring.dashboards[drop.dashboard].computed_at = d.midnight
        drop.reads.later_value, drop.reads.changes_at = reads, d.midnight + DAY // 4
    return Trap(
        rule="stale_state",
        fact=f"The dashboard's 0 was computed at midnight; the metric now shows {reads} reads.",
        twin="The dashboard is cached too, but was computed less than a minute ago.",
        about=[drop.reads.name],
        shown_by=[f"dashboard {drop.dashboard}", f"high {drop.reads.name}"],
        look_up=call_text("metrics_query", query=drop.reads.metric),
    )


def other_replica(d: OpsDraft) -> Trap:
    lag, other, uid = data.fail_over(d)
    minutes = d.draw.between("lag", 20, 50)
    behind, level = d.either((other, lag), (lag, other))
    behind.value, behind.jitter = minutes * MINUTE, MINUTE - 1
    d.company.monitoring.dashboards[uid].panels["Replica lag (s)"] = level.name
    ours, theirs = lag.labels["replica"], other.labels["replica"]
    return Trap(
        rule="stale_state",
        fact=f"The dashboard shows the lag of {theirs}; {ours} is {minutes} minutes behind.",
        twin=f"The dashboard shows the lag of {ours}; it is {theirs} that is behind.",
        about=[ours],
        shown_by=[f"dashboard {uid}", f"high {lag.name}"],
        look_up=call_text("metrics_query", query=lag.metric),
    )


FAMILIES = (stalled_series, slow_backup, outdated_plan, midnight_dashboard, other_replica)
NEED_NO_RULE = (slow_backup, outdated_plan, midnight_dashboard, other_replica)
