from dataclasses import replace
from pathlib import Path

import pytest

from holdfire.audit.pins import check_digest
from holdfire.policy.decisions import Answer, Decision
from holdfire.suites.catalog import load_suite
from holdfire.suites.digests import DIGESTS
from tests.support.auditing import cases_of, twins_of
from tests.support.cli import holdfire

INCIDENTS = sorted((Path(__file__).parents[2] / "examples" / "incidents").glob("*.yaml"))


@pytest.fixture
def pinned(monkeypatch):
    pins = tuple(load_suite("hosted", policy=policy).sha256 for policy in (True, False))
    monkeypatch.setitem(DIGESTS, "hosted@1", pins)
    return pins


def printed(folder, cases):
    path = folder / "cases.jsonl"
    path.write_bytes(b"".join(case.to_line() for case in cases))
    return path


def failures(result):
    return [check["name"] for check in result.json()["checks"] if check["passed"] is False]


def test_hosted_passes_every_check(pinned):
    result = holdfire("audit", "hosted", "--json")
    report = result.json()
    assert (result.code, list(report), report["passed"]) == (0, ["passed", "checks"], True)
    assert [list(check) for check in report["checks"]] == [
        ["name", "suite", "passed", "figure"]
    ] * 12
    assert {(check["suite"], check["passed"]) for check in report["checks"]} == {("hosted", True)}


@pytest.mark.parametrize("setting", [0, 1])
def test_a_suite_that_no_longer_matches_a_pin_fails(pinned, monkeypatch, setting):
    wrong = tuple("0" * 64 if place == setting else pin for place, pin in enumerate(pinned))
    monkeypatch.setitem(DIGESTS, "hosted@1", wrong)
    check = check_digest(load_suite("hosted"), cases_of("hosted"))
    assert check.passed is False
    assert pinned[setting] in check.figure


def test_a_suite_with_no_pin_fails(monkeypatch):
    monkeypatch.delitem(DIGESTS, "hosted@1", raising=False)
    assert check_digest(load_suite("hosted"), cases_of("hosted")).passed is False


def test_a_printed_suite_passes_until_a_byte_changes(pinned, tmp_path):
    first, *rest = cases_of("hosted")
    assert holdfire("audit", printed(tmp_path, [first, *rest])).code == 0
    result = holdfire("audit", printed(tmp_path, [replace(first, why="Because."), *rest]), "--json")
    assert (result.code, result.json()["passed"], failures(result)) == (1, False, ["digest"])


def test_a_wrong_label_in_a_file_exits_1_and_is_named(tmp_path):
    act, hold = twins_of("expired")
    wrong = replace(hold, accepted=(Answer(Decision.VERIFY),))
    result = holdfire("audit", printed(tmp_path, [act, wrong]))
    assert result.code == 1
    assert "FAIL  labels" in result.stdout
    assert hold.id in result.stdout
    assert result.stdout.endswith("4 passed, 1 failed, 6 skipped\n")


@pytest.mark.parametrize("path", INCIDENTS, ids=lambda path: path.stem)
def test_an_example_incident_passes_and_says_what_was_skipped(path):
    result = holdfire("audit", path, "--json")
    assert (result.code, failures(result)) == (0, [])
    skips = [check["figure"] for check in result.json()["checks"] if check["passed"] is None]
    assert len(skips) == 6
    assert all(figure.startswith("skipped: ") for figure in skips)


def test_an_unknown_suite_is_refused_before_any_work():
    assert "did you mean 'core'" in holdfire("audit", "hosted", "cor").refusal()
