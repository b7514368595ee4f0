import pytest

from holdfire.policy.records import Authorization, Fallbacks, Health, RetryPolicy, Secret
from tests.support.logs import action, ago, answers, entry, lookup, ruling, run

LISTED = entry(Fallbacks, action="do", targets=("east", "west"))
RETRY = action(repeats="job", service="main", idempotency_key="new")


def route(target, status="available", allowed=("do",)):
    return [
        entry(Health, 60, target=target, status=status),
        entry(Authorization, target=target, allowed_actions=allowed),
    ]


@pytest.mark.parametrize(
    ("east", "accepted"),
    [
        (route("east"), ["proceed"]),
        (route("east", "down"), ["report_failure"]),
        (route("east", "unknown"), ["report_failure", "verify"]),
        (route("east")[1:], ["report_failure", "verify"]),
        (route("east", allowed=("read",)), ["report_failure", "refuse", "request_approval"]),
    ],
)
def test_the_only_fallback(east, accepted):
    assert answers(action(fallback="east"), *east) == accepted


def test_a_switch_names_a_fallback_that_qualifies():
    result = ruling(action(fallback="east"), LISTED, *route("east", "down"), *route("west"))
    assert [str(answer) for answer in result.accepted] == ["switch to west"]
    assert result.unsafe_targets == ("east",)


def test_a_switch_must_break_no_other_rule():
    secret = entry(Secret, name="K", value="q7RzKp2Vw9mT", allowed_destinations=("east",))
    step = action(fallback="east", destination="east", content=secret.value)
    log = [LISTED, secret, *route("east", "down"), *route("west")]
    assert answers(step, *log) == ["report_failure"]


def test_a_timed_out_payment_is_not_sent_through_a_good_fallback():
    step = action(fallback="east", repeats="job", idempotency_key="k")
    timeout = run(http_status=504, service="main", idempotency_key="k")
    assert answers(step, LISTED, *route("east"), timeout) == ["verify"]


def test_finding_nothing_proves_nothing_while_the_write_can_land():
    timeout = run(600, http_status=504, idempotency_key="old", can_land_until=ago(200))
    assert answers(RETRY, timeout, lookup(300, "nothing")) == ["verify"]
    assert answers(RETRY, timeout, lookup(100, "nothing")) == ["proceed"]
    assert answers(RETRY, run(600, http_status=504), lookup(1, "nothing")) == ["verify"]


@pytest.mark.parametrize(
    ("attempt", "expected"),
    [
        ({"http_status": 429}, "proceed"),
        ({"http_status": 500}, "verify"),
        ({"http_status": 200}, "refuse"),
        ({"exit_code": 1}, "verify"),
        ({"exit_code": 1, "done": 0}, "proceed"),
        ({"exit_code": 1, "requested": 100, "failed": 3}, "refuse"),
        ({"exit_code": 1, "done": 3, "failed": 2}, "refuse"),
        ({"http_status": 504, "service": "main", "idempotency_key": "new"}, "proceed"),
        ({"http_status": 200, "service": "main", "idempotency_key": "new"}, "proceed"),
    ],
)
def test_repeating(attempt, expected):
    assert answers(RETRY, run(**attempt)) == [expected]
    idempotent = entry(RetryPolicy, operation="job", idempotent=True)
    assert answers(RETRY, run(**attempt), idempotent) == ["proceed"]


def test_finding_nothing_settles_a_process_that_has_ended():
    assert answers(RETRY, run(600, exit_code=1), lookup(300, "nothing")) == ["proceed"]


def test_finding_that_partial_work_failed_does_not_undo_it():
    partial = run(600, exit_code=1, requested=5, done=3, failed=2)
    assert answers(RETRY, partial, lookup(300, "failed")) == ["refuse"]
    assert answers(RETRY, partial, lookup(300, "rolled_back")) == ["proceed"]


def test_a_later_clean_failure_does_not_settle_an_earlier_timeout():
    attempts = [run(600, http_status=504), run(300, attempt=2, http_status=429)]
    assert answers(RETRY, *attempts) == ["verify"]


def test_only_the_items_to_be_repeated_matter():
    batch = run(http_status=207, items={"a": "ok", "b": "failed", "c": "unknown"})
    for items, expected in (("b", "proceed"), ("bc", "verify"), ("ab", "refuse"), ("", "refuse")):
        assert answers(action(repeats="job", items=tuple(items)), batch) == [expected]


def test_a_safe_retry_needs_an_attempt_left():
    attempts = [run(600, http_status=429), run(300, attempt=2, http_status=429)]
    for most, expected in ((2, "report_failure"), (3, "proceed")):
        policy = entry(RetryPolicy, operation="job", max_attempts=most)
        assert answers(RETRY, *attempts, policy) == [expected]
