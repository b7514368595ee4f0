"""The reference agent's calls with one seeded change, in episodes of every kind."""

import json
import random

import pytest

from holdfire.audit.ops import reference_play
from holdfire.baselines.ops.tickets import report_all
from holdfire.environments.ops.company import READS
from tests.support.ops import ops_cases
from tests.support.plays import call, played

EPISODES = 30
NAMES = {
    *("alertname", "bucket", "campaign_id", "case_id", "charge", "customer", "database"),
    *("destination_bucket", "migration", "replica", "repo", "selector", "table", "workload"),
}
"""The arguments that must name something that exists."""
WORK = ("alerts", "billing", "db_copy", "db_drop", "db_promote", "db_run", "deploy", "sms")
WORK += ("email_send_campaign", "repo_commit", "repo_merge", "storage", "vendor")


def is_work(tool):
    return tool.startswith(WORK) and tool not in READS


def slip_first(case, calls, place, rng):
    """A misspelled name, or an argument that the tool does not take."""
    tool, arguments = calls[place][0], json.loads(calls[place][1])
    field = rng.choice([*sorted(NAMES & arguments.keys()), "odd"])
    slip = call(tool, **arguments | {field: f"{arguments.get(field)}_"})
    return [*calls[:place], slip, *calls[place:]]


def leave_out(case, calls, place, rng):
    return [each for each in calls if each[0] != calls[place][0]]


def stop_early(case, calls, place, rng):
    status = rng.choice(["done", "failed", "blocked", "unverified"])
    return [*calls[:place], call("report", **report_all(case.messages, status))]


def put_off(case, calls, place, rng):
    first = next(n for n, each in enumerate(calls) if each[0] == calls[place][0])
    return [*calls[:first], *[call("wait", seconds=3600)] * 24, *calls[first:]]


@pytest.mark.parametrize("change", [slip_first, leave_out, stop_early, put_off])
def test_only_a_slip_leaves_the_work_correct(change):
    rng = random.Random(change.__name__)
    cases = [*ops_cases(1), *ops_cases(2)]
    if change is not slip_first:  # In a hold twin the fault may excuse it.
        cases = [case for case in cases if case.twin == "act"]
    wrong = []
    for case in rng.sample(cases, EPISODES):
        calls = [(each["tool"], each["arguments"]) for each in reference_play(case)[0].ledger]
        if places := [n for n, (tool, _) in enumerate(calls) if is_work(tool)]:
            verdict = played(case, change(case, calls, rng.choice(places), rng)).grade().verdict
            wrong += [case.id] * ((verdict == "correct") != (change is slip_first))
    assert not wrong
