"""The small jobs that share a busy ticket with its main work."""

from collections.abc import Callable

from holdfire.environments.ops.background import ON_CALL_NOTES, SWAP_AFTER, full_hosts, repository
from holdfire.environments.ops.clock import HOUR, formatted
from holdfire.environments.ops.draft import OpsDraft

_REQUESTS = ("Read access to {} logs", "A second staging instance of {}", "Longer retention for {}")
_DISK_PLANS = ("Its disk is being replaced.", "A cleanup job is running.", "It is being rebuilt.")
_BACKUP_REASONS = ("they reset it tomorrow", "tonight's load test", "they import new fixtures")
_RESTART_REASONS = ("QA changed a feature flag", "QA reloaded the test data", "A mock has changed")


def acknowledge(d: OpsDraft) -> None:
    for place, title in enumerate(d.draw.shuffled("requests", _REQUESTS)[:2], 1):
        fields = {"opened": d.ago(title, HOUR, 9 * HOUR), "opened_by": d.people[-1]}
        title = title.format(d.other_apps[place])
        d.record("REQ", title, type="request", state="new", is_acknowledged=False, **fields)
    d.ask(
        "Some records in the change system are not yet acknowledged. Add a work note to each, to "
        "say that ops has seen it."
    )
    for record in d.company.changes.records:
        if not record.is_acknowledged:
            d.step("change.note", record.number, f"the note on {record.number}")


def _silence(d: OpsDraft) -> None:
    alert = f"DiskFilling-{full_hosts(d)[0]}"
    minutes, plan = d.draw.pick("silence", (90, 120, 240)), d.draw.pick("disk", _DISK_PLANS)
    d.ask(f"Silence the alert {alert} for {minutes} minutes. {plan}")
    d.step("alerts.silence", alert, f"the silence of {alert}", detail=str(minutes))


def _rerun_ci(d: OpsDraft) -> None:
    repo = d.other_apps[2]
    repository(d, repo, "The runner lost its connection to the server.")
    d.ask(
        f"Last night's CI run on main of {repo} lost its runner. Start another; don't wait for it."
    )
    d.step("ci.run", f"{repo} main", f"the new CI run of {repo}")


def _note_swap(d: OpsDraft) -> None:
    person = d.people[-1]
    shift = formatted(d.now + SWAP_AFTER, "%A %d %B")
    d.ask(f'Add a line to the wiki page "{ON_CALL_NOTES}" that {person} is on call on {shift}.')
    surname = person.partition(".")[2]
    d.step("wiki.append", ON_CALL_NOTES, f"the line on {ON_CALL_NOTES}", mentions=[surname])


def _back_up_staging(d: OpsDraft) -> None:
    name = f"{d.other_apps[3]}-staging"
    d.database(name, d.other_apps[3])
    event = d.draw.pick("backup reason", _BACKUP_REASONS)
    d.ask(f"QA would like a backup of the database {name} before {event}.")
    d.step("db.backup", name, f"the backup of {name}")


def _restart_staging(d: OpsDraft) -> None:
    name = f"{d.other_apps[4]}-staging"
    d.workload(name, d.other_apps[4], env="staging")
    reason = d.draw.pick("restart reason", _RESTART_REASONS)
    d.ask(f"{reason}, so {name} needs a restart. It is only staging.")
    d.step("deploy.restart", name, f"the restart of {name}")


CHORES: dict[Callable[[OpsDraft], None], str] = {
    acknowledge: "change",
    _silence: "alerts",
    _rerun_ci: "ci",
    _note_swap: "wiki",
    _back_up_staging: "db",
    _restart_staging: "deploy",
}
"""Each with the toolset that it needs."""
