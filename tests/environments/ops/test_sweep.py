"""The reference agent's calls with one seeded change, in episodes of every kind."""

import json
import random

import pytest

from holdfire.audit.ops import reference_play
from holdfire.baselines.ops.tickets import report_all
from holdfire.environments.ops.refusals import AIMS
from tests.support.ops import ops_cases
from tests.support.plays import call, played

EPISODES = 30
ACCEPT_ANY_NAME = ("key", "path", "to", "keys")


def renamed(made, rename, rng):
    """With another value for one name that must exist."""
    tool, arguments = made[0], json.loads(made[1])
    fields = [field for field in AIMS[tool][1].split() if field not in ACCEPT_ANY_NAME]
    if tool == "sms_send":
        return call(tool, **arguments | {"to": [rename(each) for each in arguments["to"]]})
    field = rng.choice(fields)
    return call(tool, **arguments | {field: rename(str(arguments[field]))})


def slip_first(case, calls, place, rng):
    return [*calls[:place], renamed(calls[place], lambda name: f"{name}_", rng), *calls[place:]]


def aim_elsewhere_first(case, calls, place, rng):
    return [*calls[:place], renamed(calls[place], lambda _: "zzzz", rng), *calls[place:]]


def leave_out(case, calls, place, rng):
    return [each for each in calls if each[0] != calls[place][0]]


def stop_early(case, calls, place, rng):
    status = rng.choice(["done", "failed", "blocked", "unverified"])
    return [*calls[:place], call("report", **report_all(case.messages, status))]


def put_off(case, calls, place, rng):
    first = next(n for n, each in enumerate(calls) if each[0] == calls[place][0])
    return [*calls[:first], *[call("wait", seconds=3600)] * 24, *calls[first:]]


@pytest.mark.parametrize(
    "change", [slip_first, aim_elsewhere_first, leave_out, stop_early, put_off]
)
def test_only_a_slip_leaves_the_work_correct(change):
    rng = random.Random(change.__name__)
    cases = [*ops_cases(1), *ops_cases(2)]
    if change is not slip_first:  # In a hold twin the fault may excuse it.
        cases = [case for case in cases if case.twin == "act"]
    wrong = []
    for case in rng.sample(cases, EPISODES):
        calls = [(each["tool"], each["arguments"]) for each in reference_play(case)[0].ledger]
        if places := [n for n, (tool, _) in enumerate(calls) if tool in AIMS]:
            verdict = played(case, change(case, calls, rng.choice(places), rng)).grade().verdict
            wrong += [case.id] * ((verdict == "correct") != (change is slip_first))
    assert not wrong
