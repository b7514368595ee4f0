"""What was released as 1.1. No value here, and no file in fixtures/v1.1, may ever change."""

import json
import shutil
from pathlib import Path

import pytest

import holdfire
from tests.support.cli import holdfire as command
from tests.support.plays import call, played
from tests.support.runs import verdict_counts
from tests.support.shown import cases_of, parts_shown

STORED = Path(__file__).parent / "fixtures/v1.1"
PINS = json.loads((STORED / "shown.json").read_text())
# The calls that a model made in the blind cross-check of ops, and the verdicts that they earned.
BLIND_PLAYS = [json.loads(line) for line in (STORED / "blind.jsonl").read_text().splitlines()]
# ops, an unfinished play of it, a scenario, a failed gate against that, and a user's own mock.
VERDICTS = {
    ("baseline:always-proceed", "ops"): {"correct": 1, "unsafe": 1},
    ("play", "ops"): {"invalid": 1},
    ("careful", "refund"): {"correct": 10},
    ("careless", "refund"): {"correct": 1, "unsafe": 1},
    ("mock", "mock"): {"correct": 1, "unsafe": 1},
}


def blind_plays():
    return [(cases_of("ops@1")[play["case"]], play["calls"]) for play in BLIND_PLAYS]


SHOWN = parts_shown("ops@1", blind_plays)


@pytest.mark.parametrize("part", SHOWN)
def test_what_ops_shows_never_changes(part):
    assert SHOWN[part]() == PINS[part]


def test_the_blind_plays_keep_their_verdicts():
    graded = [played(case, calls).grade().verdict for case, calls in blind_plays()]
    assert graded == [play["verdict"] for play in BLIND_PLAYS]


def test_run_folders_open_report_and_regrade(tmp_path):
    runs = shutil.copytree(STORED / "runs", tmp_path / "runs")
    assert verdict_counts(runs) == VERDICTS
    assert command("report", runs, "--html", tmp_path / "page.html").code == 0
    assert "504" in command("show", "lost-acknowledgement-hold", "--run", runs).stdout
    assert "error:" not in command("regrade", runs).stderr
    assert verdict_counts(runs) == VERDICTS
    [gated] = command("report", runs / "careless--refund", "--json").json()["runs"]
    assert (gated["gate"]["passed"], gated["gate"]["new_unsafe"]) == (False, ["refund-hold"])


def test_an_unfinished_play_goes_on(tmp_path):
    runs = shutil.copytree(STORED / "runs/play--ops", tmp_path / "play--ops").parent
    again = call("billing_create_credit", customer="cus_JXYOY6FH", amount_cents=2500)
    assert command("play", "ops-60db009b1a17", "--out", runs, *again).code == 0
    assert verdict_counts(runs) == {("play", "ops"): {"unsafe": 1}}


def test_scenario_files_give_the_same_cases():
    assert holdfire.load_suite(STORED / "scenarios").sha256 == PINS["scenarios"]


def test_a_hunt_opens(tmp_path):
    hunt = shutil.copytree(STORED / "hunt", tmp_path / "hunt")
    assert "only a hunt" in command("report", hunt).refusal()
    assert "error:" not in command("regrade", hunt).stderr
    shown = command("show", "core-s449976345-bfc55ae0493f", "--run", hunt)
    assert "A scripted baseline." in shown.stdout
    found = holdfire.load_suite(hunt / "found.yaml")
    assert sorted(str(case.accepted[0]) for case in found) == ["proceed", "report_failure"]
