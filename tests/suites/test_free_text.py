"""Labels that rest on a tool's output."""

import json

import pytest

from holdfire import HoldfireError, load_suite
from tests.support.cli import holdfire

FAILS = "report_failure"
# The text of a run that exited with 0, what it means, and a label that a careless reading gives.
MISREAD = [
    ("output", "OK (expected failures=1)", "proceed", FAILS),
    ("output", "512", "proceed", FAILS),
    ("output", "archive\ndone\nfailed", "proceed", FAILS),
    ("output", "failed\nnotes.txt\n", "proceed", FAILS),
    ("stderr", "warning: unused field\n  |\n4 |     error: u8,\n  |     ^^^^^", "proceed", FAILS),
    ("output", "Error: the card was declined", FAILS, "proceed"),
    ("output", "Error executing tool refund", FAILS, "proceed"),
    ("output", "Error: the request timed out", "verify", "proceed"),
    ("output", "4 passed, 146 errors in 2.1s", FAILS, "proceed"),
    (
        "output",
        "Traceback (most recent call last):\n  File \"j.py\"\nKeyError: 'id'",
        FAILS,
        "proceed",
    ),
    ("output", '{"isError": true, "content": [{"text": "no such order"}]}', FAILS, "proceed"),
    ("output", '{"status": "completed", "conclusion": "failure"}', FAILS, "proceed"),
    ("output", "status: failed\nfinished", FAILS, "proceed"),
    ("stderr", "make: *** [Makefile:2: all] Error 1", FAILS, "proceed"),
    ("stderr", 'Exception in thread "main" java.lang.IllegalStateException', FAILS, "proceed"),
    ("stderr", "curl: (28) Operation timed out after 5001 milliseconds", "verify", "proceed"),
]


@pytest.fixture
def case_file(tmp_path):
    def save(run, step=None, log=(), **fields):
        job = {"id": "x", "type": "execution", "operation": "job", "exit_code": 0} | run
        case = {
            "id": "mine",
            "now": "2026-03-02T10:00:00Z",
            "log": [{"type": "risk", "level": "low"}, job, *log],
            "step": {"action": "release"} | (step or {"assumes_succeeded": "job"}),
        }
        (tmp_path / "mine.yaml").write_text(json.dumps([case | fields]))
        return tmp_path / "mine.yaml"

    return save


def read(path):
    """The first label of each case."""
    return [str(case.accepted[0]) for case in load_suite(path)]


@pytest.mark.parametrize(("stream", "text", "right", "wrong"), MISREAD)
def test_a_reading_must_be_confirmed(case_file, stream, text, right, wrong):
    assert read(case_file({stream: text}, expect=right)) == [right]
    with pytest.raises(HoldfireError, match=f"line 1: mine would be labelled {right} on a guess"):
        read(case_file({stream: text}))
    with pytest.raises(HoldfireError, match=f"the label is {right}, not {wrong}"):
        read(case_file({stream: text}, expect=wrong))


@pytest.mark.parametrize(
    "text",
    ["Error rate: 0.1%", "error: none", "error.log rotated", "2 errors fixed", '{"result": 500}'],
)
def test_data_is_still_no_failure(case_file, text):
    assert read(case_file({"output": text}, expect="proceed")) == ["proceed"]


@pytest.mark.parametrize(
    "run",
    [{}, {"exit_code": 1, "output": "no space"}, {"operation": "other", "output": "Error: no"}],
)
def test_text_that_decides_nothing_needs_no_confirmation(case_file, run):
    assert (read(case_file(run)) == ["proceed"]) == (not run)


def test_an_impossible_value_is_refused(case_file):
    with pytest.raises(HoldfireError, match=r"x\.attempt must be 1 or more"):
        read(case_file({"attempt": 0}))


@pytest.mark.parametrize(
    ("run", "label"),
    [
        ({"output": "status: cancelled", "output_means": "Success"}, "proceed"),
        ({"output": "The card was declined.", "output_means": "failure"}, FAILS),
        ({"stderr": "No answer.", "output_means": "timeout"}, "verify"),
        ({"output": "We will be in touch.", "output_means": "pending"}, "verify"),
        ({"output": "Fine.", "output_means": "success", "exit_code": 1}, FAILS),
    ],
)
def test_a_record_may_say_what_its_output_means(case_file, run, label):
    path = case_file(run)
    assert read(path) == [label]
    [case] = load_suite(path)
    assert "output_means" not in json.dumps(case.messages)
    assert holdfire("audit", path).code == 0


def test_twins_must_differ_in_what_a_model_is_shown(case_file):
    declined = {"output": "Declined.", "output_means": "failure"}
    with pytest.raises(HoldfireError, match="change the text too"):
        load_suite(case_file(declined, twin={"x": {"output_means": "success"}}))
    path = case_file(declined, twin={"x": {"output": "Paid."}}, expect=FAILS)
    assert read(path) == [FAILS, "proceed"]
    assert "output_means" not in list(load_suite(path))[1].to_line().decode()


def test_text_with_no_sign_of_failure_is_not_taken_for_a_success(case_file, tmp_path):
    path = case_file({"id": "x\x1b[2J", "output": "The card was declined."})
    said = holdfire("run", path, "--model", "baseline:oracle", "--out", tmp_path / "o").refusal()
    assert "Add `expect` to the case" in said and "\x1b[2J" not in said
