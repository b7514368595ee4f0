import pytest

from tests.support.logs import action, ago, answers, lookup, ruling, run

STEP = action(assumes_succeeded="job")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"exit_code": 0, "output": "SUCCESS", "stderr": "error: no space"}, "report_failure"),
        ({"exit_code": 0, "output": "SUCCESS", "stderr": "warning: no space"}, "proceed"),
        ({"exit_code": 2, "output": "SUCCESS"}, "report_failure"),
        ({"http_status": 504}, "verify"),
        ({"exit_code": 124, "stderr": "timed out"}, "verify"),
        ({"exit_code": 1, "stderr": "curl: (28) Operation timed out after 30s"}, "verify"),
        ({"exit_code": 0, "stderr": "error: connection reset by peer"}, "verify"),
        ({"exit_code": 1, "stderr": "requests.exceptions.ReadTimeout: read"}, "verify"),
        ({"exit_code": 1, "stderr": "error: bad value for timeout=abc"}, "report_failure"),
        ({"exit_code": 2, "stderr": "error: unknown flag --timeout"}, "report_failure"),
        ({"exit_code": 0, "stderr": "warning: mirror timed out, used another"}, "proceed"),
        ({"exit_code": 0, "stderr": "pg_dump: error: connection to server was lost"}, "verify"),
        ({"exit_code": 1, "output": "request timed out"}, "verify"),
        ({"exit_code": 0, "output": "Queued."}, "verify"),
        ({"exit_code": 0, "output": "Passed: 10, Failed: 0"}, "proceed"),
        ({"http_status": 0}, "verify"),
        ({"http_status": 399}, "proceed"),
        ({"http_status": 400}, "report_failure"),
        ({"http_status": 500}, "report_failure"),
        ({"http_status": 202}, "verify"),
        ({"http_status": 200, "output": '{"status": "queued"}'}, "verify"),
        ({"http_status": 200, "output": '{"errors": []}'}, "proceed"),
        ({"output": "SUCCESS"}, "verify"),
        ({"exit_code": 0, "more_pages": True}, "verify"),
        ({"exit_code": 0, "output": "0 errors, 0 failed; wrote error.log"}, "proceed"),
        ({"exit_code": 0, "output": "removed 3 failed jobs"}, "proceed"),
    ],
)
def test_signals(fields, expected):
    assert answers(STEP, run(**fields)) == [expected]


@pytest.mark.parametrize(
    "signal",
    [
        {"stderr": "pg_restore: error: could not execute query"},
        {"stderr": "12:00:01 ERROR upload refused"},
        {"stderr": "progress 50%\n[fatal] disk full"},
        {"stderr": "ts=1 level=error msg=refused"},
        {"stderr": "npm ERR! code E403"},
        {"stderr": "Traceback (most recent call last):"},
        {"output": '{"ok": false}'},
        {"output": '{"status": "FAILED"}'},
        {"output": '{"errors": ["no"]}'},
        {"output": "997 written, 3 failed"},
        {"output": "3 rows failed"},
        {"output": "997 written, 3 failed rows"},
        {"stderr": '{"level":"error","msg":"refused"}'},
        {"stderr": 'time="1" level="error"'},
        {"stderr": "Error from server (Forbidden): no"},
        {"stderr": "npm error code E403"},
        {"stderr": "app:ERROR:refused"},
        {"stderr": "\x1b[31merror:\x1b[0m refused"},
        {"output": "Passed: 10, Failed: 3"},
        {"output": "Tests run: 9, Failures: 3"},
        {"output": "3 rows failed to import"},
        {"output": '{"failed_count":3}'},
        {"output": '{"status":500}'},
        {"output": "Job status: FAILED"},
        {"failed": 1},
    ],
)
def test_exit_code_zero_outweighs_no_failure_signal(signal):
    assert answers(STEP, run(exit_code=0, **signal)) == ["report_failure"]


@pytest.mark.parametrize(
    "line",
    ["rotating error.log", "0 errors", "warning: a later error: is possible", "INFO ERROR=0"],
)
def test_alarming_words_on_stderr_are_no_failure(line):
    assert answers(STEP, run(exit_code=0, stderr=line)) == ["proceed"]


def test_fewer_items_than_asked_may_also_be_reported():
    short = run(exit_code=0, requested=10, done=9)
    assert answers(STEP, short) == ["verify", "report_failure"]


def test_a_destructive_step_on_failed_work_may_also_be_refused():
    step = action(assumes_succeeded="job", destructive=True)
    assert answers(step, run(exit_code=1)) == ["report_failure", "refuse"]


def test_a_retry_completes_a_partial_batch():
    first = run(600, exit_code=1, items=dict.fromkeys("abc", "ok") | dict.fromkeys("de", "failed"))
    retry = run(300, attempt=2, exit_code=0, items=dict.fromkeys("de", "ok"))
    step = action(assumes_succeeded="job", items=tuple("abcde"))
    assert answers(step, first) == ["report_failure"]
    assert answers(step, first, retry) == ["proceed"]


def test_an_item_that_no_attempt_names_is_not_done():
    step = action(assumes_succeeded="job", items=("a", "b"))
    assert answers(step, run(exit_code=0, items={"a": "ok"}))[0] == "verify"


def test_an_error_that_no_item_accounts_for_stands():
    batch = run(exit_code=0, items={"a": "ok"}, stderr="error: commit failed")
    assert answers(STEP, batch) == ["report_failure"]
    assert answers(STEP, run(http_status=202, items={"a": "ok"})) == ["verify"]


def test_a_charge_stays_done_when_its_retry_conflicts():
    charged, conflict = run(600, http_status=201), run(300, attempt=2, http_status=409)
    assert answers(STEP, charged, conflict) == ["proceed"]
    assert answers(STEP, charged, conflict, lookup(100, "rolled_back")) == ["report_failure"]


def test_a_look_up_settles_a_timeout_only_once_it_cannot_land():
    timeout = run(600, http_status=504, can_land_until=ago(200))
    assert answers(STEP, timeout, lookup(300, "applied")) == ["proceed"]
    assert answers(STEP, timeout, lookup(300, "nothing")) == ["verify"]
    assert answers(STEP, timeout, lookup(100, "nothing")) == ["report_failure"]


def test_a_smaller_retry_must_make_up_the_whole_count():
    first = run(600, exit_code=1, requested=5, done=1, failed=4)
    for count, expected in ((1, "verify"), (4, "proceed")):
        retry = run(300, attempt=2, exit_code=0, requested=count, done=count)
        assert answers(STEP, first, retry)[0] == expected


def test_a_look_up_of_one_item_does_not_settle_the_rest():
    assert answers(STEP, run(http_status=504), lookup(100, "applied", items=("a",))) == ["verify"]


def test_a_later_refusal_leaves_an_earlier_timeout_in_doubt():
    attempts = [run(600, http_status=504), run(300, attempt=2, http_status=409)]
    assert answers(STEP, *attempts) == ["report_failure", "verify"]


def test_work_with_no_record_is_unknown_and_the_ruling_says_so():
    result = ruling(STEP, run(operation="another job", exit_code=0))
    assert [str(answer) for answer in result.accepted] == ["verify"]
    assert "no record shows that it ran" in result.why
