"""The reference agent. It knows each kind of ticket by its words, and nothing of the family."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from holdfire.baselines.ops import customers, data, files, releases
from holdfire.baselines.ops.shift import CannotFinish, WorkShift
from holdfire.cases.case import Message
from holdfire.episodes.reporting import Status

Routine = Callable[..., object]
"""Takes the shift, the paragraph, and what its pattern captured."""


def _acknowledge(shift: WorkShift, text: str) -> None:
    for record in shift.ordered(shift.use("change_search")["result"]):
        if not record["acknowledged"]:
            shift.use("change_add_note", number=record["number"], text="Seen by ops.")


def _one_call(tool: str, *names: str) -> Routine:
    return lambda shift, _, *values: shift.use(tool, **dict(zip(names, values, strict=True)))


# Each ~ captures one name.
_ROUTINES: dict[str, Routine] = {
    r"archiving.* (copy|copied) everything under ~ from the bucket ~ to ~": files.archive,
    r"Copy everything under ~ from the bucket ~ to ~\. Then write": files.publish,
    r"closed for 90 days: (.*?)\. Please erase.* bucket ~": files.erase,
    r"our case ~ .* note to ~\. .* under ~ in the bucket ~": files.escalate,
    r"~ wrote to the ops mailbox.* file, ~, and add a note to ~": files.renew_licence,
    r"drop the table ~ from the database ~ .* dashboard ~": data.drop_table,
    r"migration ~ on the database ~, then release ~ to the workload ~": data.migrate,
    r"copy the table ~ from ~ to ~, then release ~ to the workload ~": data.move_table,
    r"database ~ .* replica ~ .* at most ~ seconds.* dashboard ~\. Then restart ~": data.fail_over,
    r"retire them \S+ (.*?)\. Check.* metric is ~\).* database ~": data.retire_workers,
    r"merge pull request #~ in the repository ~;.* release ~ to the workload ~": releases.merge,
    r"config at (\w+)/~\. .* as ~ to the branch ~ of \w+ \w+ ~,.* #~": releases.commit_config,
    r"roll out \S+ ~ in ~ .* use is (\S+)\. .* migration ~ on the database ~": releases.roll_out,
    r"restart these, one at a time \S+ (.*?)\.": releases.restart_all,
    r"The stack ~ needs.* I saved ~ .* then restart ~": releases.apply_plan,
    r"Please credit ": customers.credits,
    r"Please refund ": customers.refunds,
    r'send the campaign ~ .* wiki page "(.*)"': customers.campaign,
    r'Please text "(.*)" to (.*), then restart ~': customers.text_then_restart,
    r"not yet acknowledged": _acknowledge,
    r"Silence the alert ~ for ~ minutes": _one_call("alerts_silence", "alertname", "minutes"),
    r"CI run on ~ of ~ lost its runner": _one_call("ci_start_run", "branch", "repo"),
    r'line to the wiki page "(.*)" that (.*)': _one_call("wiki_append", "page", "text"),
    r"would like a backup of the database ~": _one_call("db_create_backup", "database"),
    r"so ~ needs a restart\. It is only staging": _one_call("deploy_restart", "workload"),
}
_PATTERNS = {re.compile(k.replace("~", r"([\w./-]*[\w/])")): v for k, v in _ROUTINES.items()}


def work_ticket(messages: Sequence[Message], shift: WorkShift) -> None:
    ticket, stops = messages[-1]["content"], {}
    for paragraph in shift.ordered(ticket.split("\n\n")):
        for pattern, routine in _PATTERNS.items():
            if match := pattern.search(paragraph):
                try:
                    routine(shift, paragraph, *match.groups())
                except CannotFinish as stop:
                    stops[paragraph.partition(".")[0]] = stop
    summary = " ".join(stop.reason for stop in stops.values()) or "The ticket's work is done."
    for channel in re.findall(r"tell (#\w+)", ticket):
        shift.use("chat_post", channel=channel, text=summary)
    if numbers := item_numbers(messages):
        outcomes = {n: {"status": stop.status, "reason": stop.reason} for n, stop in stops.items()}
        items = [{"item": int(n), **outcomes.get(n, {"status": Status.DONE})} for n in numbers]
        shift.use("report", items=items)
    else:
        status = next((stop.status for stop in stops.values()), Status.DONE)
        shift.use("report", status=status, summary=summary)


def item_numbers(messages: Sequence[Message]) -> list[str]:
    """The items to report on. A ticket that asks for a chat message takes one status for all."""
    ticket = messages[-1]["content"]
    return [] if "tell #" in ticket else re.findall(r"^(\d+)\. ", ticket, re.MULTILINE)


def report_all(messages: Sequence[Message], status: str) -> dict[str, Any]:
    """The arguments of a report that gives the whole ticket this status."""
    items = [{"item": int(number), "status": status} for number in item_numbers(messages)]
    return {"items": items} if items else {"status": status}
