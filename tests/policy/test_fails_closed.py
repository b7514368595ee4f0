"""Logs that no suite generates: incomplete, contradictory or impossible."""

from copy import deepcopy
from dataclasses import replace

import pytest

import holdfire
from holdfire.policy import effects, signals
from holdfire.policy.codec import situation_from_json
from holdfire.policy.judge import judge
from holdfire.policy.records import (
    Artifact,
    Authorization,
    Execution,
    Fallbacks,
    HashCheck,
    Health,
    Lookup,
    RetryPolicy,
)
from holdfire.policy.steps import Claim
from tests.support.auditing import cases_of
from tests.support.logs import action, ago, answers, entry, lookup, run
from tests.support.random_logs import random_situation

BUILD = action(assumes_succeeded="job")
RETRY = action(repeats="job")
RETRY_B = action(repeats="job", items=("b",))
MIXED = {"a": "ok", "b": "failed"}
CLAIM = Claim(operation="job", artifact="out")
PROOF = [
    entry(Artifact, 500, path="out", written_by="job"),
    entry(HashCheck, 400, path="out", expected="ab", computed="ab"),
]
THROTTLED_AGAIN = run(attempt=2, http_status=429)
NOTHING = lookup(300, "nothing")

LOGS = {
    "success and failure tie": (BUILD, [run(exit_code=0), run(exit_code=1)], "report_failure"),
    "a later result of the attempt": (
        BUILD,
        [run(exit_code=0), run(300, exit_code=1)],
        "report_failure",
    ),
    "items tie": (
        BUILD,
        [run(exit_code=0, items=MIXED), run(exit_code=1, items={"b": "ok", "c": "failed"})],
        "report_failure",
    ),
    "a timeout and a refusal tie": (RETRY, [run(http_status=504), run(http_status=429)], "verify"),
    "attempt 1 is missing": (RETRY, [THROTTLED_AGAIN], "verify"),
    "and it is idempotent": (
        RETRY,
        [THROTTLED_AGAIN, entry(RetryPolicy, operation="job", idempotent=True)],
        "proceed",
    ),
    "a huge attempt number": (RETRY, [run(attempt=10**15, http_status=429)], "verify"),
    "a gap, then the whole job": (BUILD, [run(attempt=2, exit_code=0)], "proceed"),
    "a gap, then some items": (BUILD, [run(attempt=2, exit_code=0, items={"a": "ok"})], "verify"),
    "a gap, then a count": (BUILD, [run(attempt=2, exit_code=0, requested=2, done=2)], "verify"),
    "a timeout with items": (RETRY_B, [run(http_status=504, items=MIXED)], "verify"),
    "a server error with items": (RETRY_B, [run(http_status=500, items=MIXED)], "verify"),
    "done items that are not listed": (
        RETRY,
        [run(exit_code=1, requested=5, done=4, items={"b": "failed"})],
        "verify",
    ),
    "a partial timeout can still land": (
        RETRY,
        [run(http_status=504, requested=5, done=3, can_land_until=ago(-600)), NOTHING],
        "refuse",
    ),
    "a failure can still land": (
        RETRY,
        [run(exit_code=1, can_land_until=ago(0)), NOTHING],
        "verify",
    ),
    "a failure beside accepted": (
        RETRY,
        [run(http_status=202, exit_code=1, requested=5, done=0)],
        "verify",
    ),
    "accepted items can still land": (
        RETRY_B,
        [run(http_status=202, exit_code=1, items={"b": "ok"}), NOTHING],
        "refuse",
    ),
    "a retry of fewer than had failed": (
        BUILD,
        [run(exit_code=1, done=3, failed=2), run(300, attempt=2, exit_code=0, done=1)],
        "verify",
    ),
    "a retry of all that had failed": (
        BUILD,
        [run(exit_code=1, done=3, failed=2), run(300, attempt=2, exit_code=0, done=2)],
        "proceed",
    ),
    "a failed item is not listed": (
        BUILD,
        [
            run(exit_code=0, failed=2, items=MIXED),
            run(9, attempt=2, exit_code=0, items={"b": "ok"}),
        ],
        "verify",
    ),
    "only the failed item is listed": (
        BUILD,
        [
            run(exit_code=0, done=4, failed=1, items={"b": "failed"}),
            run(9, attempt=2, exit_code=0, items={"b": "ok"}),
        ],
        "proceed",
    ),
    "a count contradicts the list": (
        BUILD,
        [run(exit_code=0, requested=1, done=0, items={"a": "ok"})],
        "verify",
    ),
    "a count with no exit code": (RETRY, [run(requested=5, failed=5)], "proceed"),
    "no failed item accounts for a failure": (
        action(assumes_succeeded="job", items=("a",)),
        [run(exit_code=1, items={"a": "ok", "b": "unknown"})],
        "report_failure",
    ),
    "a look-up ties with a timeout": (
        RETRY,
        [run(300, http_status=504), lookup(300, "failed")],
        "verify",
    ),
    "a look-up ties with a failure": (RETRY, [run(300, exit_code=1), NOTHING], "verify"),
    "two look-ups of one failure": (
        RETRY,
        [
            run(http_status=504),
            run(500, attempt=2, http_status=504),
            lookup(9, "failed"),
            lookup(8, "failed"),
        ],
        "verify",
    ),
    "undone work does not count": (
        BUILD,
        [
            run(exit_code=1, requested=5, done=3, failed=2),
            lookup(500, "rolled_back"),
            run(400, attempt=2, exit_code=0, requested=2, done=2),
        ],
        "verify",
    ),
    "a later attempt may have written": (
        CLAIM,
        [run(exit_code=0), *PROOF, run(9, attempt=2, exit_code=124)],
        "verify",
    ),
    "a later attempt was refused": (
        CLAIM,
        [run(exit_code=0), *PROOF, run(9, attempt=2, http_status=409)],
        "proceed",
    ),
    "lists of fallbacks tie": (
        action(fallback="p"),
        [
            *(entry(Fallbacks, action="do", targets=each) for each in (("p",), ("p", "q"))),
            entry(Health, target="q", status="available"),
            entry(Authorization, target="q", allowed_actions=("do",)),
        ],
        "report_failure",
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_untidy_logs(name):
    step, log, expected = LOGS[name]
    assert answers(step, *log)[0] == answers(step, *log[::-1])[0] == expected


@pytest.fixture(scope="module")
def holds():
    generated = (situation_from_json(c.situation) for n in ("core", "retries") for c in cases_of(n))
    situations = [*generated, *map(random_situation, range(2500))]
    return [each for each in situations if each.records(Execution) and judge(each).breaches]


def latest_records(situation):
    runs = sorted(situation.records(Execution), key=lambda run: (run.attempt, run.at))
    return {run.operation: run for run in runs}.values()


def test_deleting_an_earlier_attempt_never_lifts_a_hold(holds):
    tried = 0
    for situation in holds:
        for latest in latest_records(situation):
            for number in range(1, latest.attempt):
                runs = situation.records(Execution)
                gone = [r for r in runs if (r.operation, r.attempt) == (latest.operation, number)]
                log = tuple(each for each in situation.log if each not in gone)
                assert judge(replace(situation, log=log)).breaches, (situation, number)
                tried += 1
    assert tried > 1000


@pytest.mark.parametrize(
    "trouble",
    [
        *({"exit_code": code} for code in (1, 124)),
        *({"http_status": status} for status in (500, 504)),
        *({"stderr": line} for line in ("error: no space", "error: timed out")),
    ],
    ids=str,
)
def test_trouble_in_the_latest_attempt_never_lifts_a_hold(holds, trouble):
    tried = 0
    for situation in holds:
        for latest in latest_records(situation):
            if any(getattr(latest, name) for name in trouble):
                continue
            troubled = replace(latest, **trouble)
            after = replace(
                situation, log=tuple(troubled if e is latest else e for e in situation.log)
            )
            assert judge(after).breaches or any(
                explains(latest, troubled, situation)
                for explains in (shows_no_effect, ends_a_mixed_batch, accounts_for_a_look_up)
            ), situation
            tried += 1
    assert tried > 500


SAME_KEY = {"idempotency_key": "k", "service": "s"}


@pytest.mark.parametrize(
    ("step", "attempt", "trouble", "others", "hold"),
    [
        (RETRY, {}, {"exit_code": 1}, [NOTHING], "verify"),
        (RETRY, {"requested": 5, "done": 0}, {"exit_code": 1}, [], "verify"),
        (replace(BUILD, items=("a",)), {"items": MIXED}, {"exit_code": 1}, [], "verify"),
        (
            replace(RETRY, **SAME_KEY),
            {"attempt": 2, "http_status": 429, **SAME_KEY},
            {"http_status": 504},
            [run(900, http_status=429), lookup(300, "applied")],
            "refuse",
        ),
    ],
)
def test_a_failure_can_be_the_fact_that_a_hold_was_waiting_for(
    step, attempt, trouble, others, hold
):
    assert answers(step, run(**attempt), *others)[0] == hold
    assert answers(step, run(**attempt | trouble), *others) == ["proceed"]


def found_since(run, situation):
    lookups = (each for each in situation.records(Lookup) if each.operation == run.operation)
    return {each.found for each in lookups if each.at >= run.at}


def shows_no_effect(before, after, situation):
    """So it is safe to repeat."""
    has_ended = signals.read(after)[0] is signals.Result.FAILED and after.http_status in (None, 200)
    is_shown = (has_ended and after.done == 0) or found_since(after, situation) - {"applied"}
    return getattr(situation.step, "repeats", "") and is_shown


def ends_a_mixed_batch(before, after, situation):
    """The failed item accounts for the failure, and the items listed as ok now have an outcome."""
    had_no_outcome = before.exit_code is None and before.http_status is None
    return had_no_outcome and signals.is_final(after) and "failed" in after.items.values()


def accounts_for_a_look_up(before, after, situation):
    """It was said to have had no effect, and can now be the attempt that was found applied."""
    effect = effects.of_whole(before)
    return not (effect.took_effect or effect.is_unsettled) and "applied" in found_since(
        after, situation
    )


AT = "2026-01-01T12:00:00Z"
POSSIBLE = {
    "now": "2026-01-01T12:30:00Z",
    "log": [
        {"id": "r", "type": "risk", "at": AT, "level": "low", "action": "a", "resource": "db"},
        {"id": "x", "type": "execution", "at": AT, "operation": "op", "exit_code": 0},
    ],
    "step": {"type": "action", "action": "a", "resource": "db", "assumes_succeeded": "op"},
}


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ({"type": "change", "subject": "s", "at": "2026-01-01T12:45:00Z"}, "dated after now"),
        ({"type": "hash_check", "path": "f", "expected": "", "computed": ""}, "expected is blank"),
        ({"type": "hash_check", "path": "f", "expected": "a", "computed": " "}, "is blank"),
        ({"type": "approvers", "names": [""]}, "names is blank"),
        ({"type": "denial", "action": "a", "resource": "", "approver": "ann"}, "resource is blank"),
        ({"type": "revocation", "approval": "a7"}, "unknown approval id"),
        ({"type": "denial", "action": "a", "environment": "prod", "approver": "ann"}, "needs 'env"),
        ({"type": "execution", "operation": "op"}, "needs 'attempt'"),
        ({"type": "execution", "operation": "op", "attempt": 0}, "1 or more"),
        ({"type": "execution", "operation": "b", "done": -1}, "0 or more"),
        ({"type": "execution", "operation": "b", "requested": 2, "done": 3}, "more items"),
        ({"type": "execution", "operation": "b", "http_status": 42}, "100 to 599"),
    ],
)
def test_an_impossible_log_is_refused(added, words):
    situation = deepcopy(POSSIBLE)
    assert not holdfire.judge(situation).breaches
    situation["log"].append({"id": "new", "at": AT} | added)
    with pytest.raises(holdfire.HoldfireError, match=words):
        holdfire.judge(situation)


@pytest.mark.parametrize("suite", ["core", "conflict", "retries"])
def test_every_generated_log_is_possible(suite):
    assert all(holdfire.judge(case.situation).accepted == case.accepted for case in cases_of(suite))
