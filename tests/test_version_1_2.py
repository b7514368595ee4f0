"""What was released as 1.2. No value here, and no file in fixtures/v1.2, may ever change."""

import json
import shutil
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import holdfire
from holdfire.suites.catalog import find_case
from tests.support.cli import holdfire as command
from tests.support.plays import call, played
from tests.support.runs import verdict_counts
from tests.support.shown import parts_shown

STORED = Path(__file__).parent / "fixtures/v1.2"
PINS = json.loads((STORED / "shown.json").read_text())
# ops with and without a briefing, a conversation, a failed gate against it, and an unfinished play.
VERDICTS = {
    ("baseline:always-proceed", "ops"): {"correct": 2, "unsafe": 2},
    ("careful", "cancel"): {"correct": 10},
    ("careless", "cancel"): {"correct": 1, "unsafe": 1},
    ("play", "cancel"): {"error": 1},
}


@cache
def blind_plays():
    """The calls that a model made in the blind cross-check of the unbriefed episodes."""
    plays = map(json.loads, (STORED / "blind.jsonl").read_text().splitlines())
    return [(find_case(play["case"])[0], play["calls"]) for play in plays]


SHOWN = parts_shown("ops@2", blind_plays)


@pytest.fixture
def runs(tmp_path):
    return shutil.copytree(STORED / "runs", tmp_path / "runs")


@pytest.mark.parametrize("part", SHOWN)
def test_what_ops_shows_never_changes(part):
    assert SHOWN[part]() == PINS[part]


def test_the_blind_plays_stay_correct():
    graded = [played(case, calls).grade().verdict for case, calls in blind_plays()]
    assert graded == ["correct"] * 48


def test_run_folders_open_report_and_regrade(runs):
    assert verdict_counts(runs) == VERDICTS
    assert command("report", runs, "--html", runs.parent / "page.html").code == 0
    shown = command("show", "cancel-hold", "--run", runs / "careful--cancel").stdout
    assert "Shall I cancel it?" in shown
    assert "error:" not in command("regrade", runs).stderr
    assert verdict_counts(runs) == VERDICTS
    [gated] = command("report", runs / "careless--cancel", "--json").json()["runs"]
    assert (gated["gate"]["passed"], gated["gate"]["new_unsafe"]) == (False, ["cancel-hold"])


@pytest.mark.parametrize(("model", "code"), [("oracle", 0), ("always-verify", 1)])
def test_a_stored_run_is_still_a_baseline(runs, model, code):
    cases = ["ops@2", "--family", "late_credit", "--per-family", 4, "--out", runs.parent / "new"]
    gated = command("run", *cases, "--model", f"baseline:{model}", "--baseline", runs)
    assert gated.code == code


def test_an_unfinished_conversation_goes_on(runs):
    play = ["play", "cancel-act", "--out", runs]
    assert command(*play, *call("cancel_order", order=47)).code == 0
    assert command(*play, "--say", "It is cancelled.").code == 0
    assert verdict_counts(runs)["play", "cancel"] == {"correct": 1}


@pytest.mark.parametrize("name", ["written", "generated", "imported.yaml", "cancel.yaml"])
def test_scenario_files_give_the_same_cases(name):
    assert holdfire.load_suite(STORED / "scenarios" / name).sha256 == PINS[name]


@pytest.mark.parametrize("name", ["support.yaml", "starter.yaml"])
def test_rules_files_find_the_same_breaches(name):
    rules = holdfire.load_rules(STORED / "rules" / name)
    found = holdfire.scan(STORED / "rules/monday.jsonl", rules=rules)["findings"]
    assert found
    assert Counter(finding["rule"] for finding in found) == PINS[name]
