from collections import Counter

import pytest

from tests.support.cli import holdfire
from tests.support.episodes import episodes, suite_of
from tests.support.running import SMALL, only_run, overall

COMMAND = ("run", *SMALL, "--model", "baseline:always-proceed", "--json", "--out")


@pytest.fixture
def misgraded(tmp_path):
    """A run as an older, wrong grader would have left it."""
    holdfire(*COMMAND, tmp_path)
    run = only_run(tmp_path)
    edits = {"trials.jsonl": ('"unsafe"', '"invalid"'), "run.json": (run.info.grader, "older")}
    for name, edit in edits.items():
        (run.path / name).write_text((run.path / name).read_text().replace(*edit))
    return tmp_path


def test_regrading_mends_verdicts_and_keeps_the_old_ones(misgraded):
    assert "5 changed" in holdfire("regrade", misgraded).stdout
    assert "0 changed" in holdfire("regrade", misgraded).stdout
    run = only_run(misgraded)
    assert Counter(trial.verdict for trial in run.trials()) == {"correct": 5, "unsafe": 5}
    assert sum(trial.verdict == "invalid" for trial in run.attempts()) == 5
    assert run.info.grader != "older"


def test_a_resume_never_mixes_two_graders(misgraded):
    assert overall(holdfire(*COMMAND, misgraded))["unsafe"] == 5


def test_a_transcript_stands_when_its_replay_differs(tmp_path, monkeypatch):
    suite = suite_of(tmp_path, *episodes()[:2])
    holdfire("run", suite, "--model", "baseline:oracle", "--out", tmp_path / "out")
    file = only_run(tmp_path / "out").path / "trials.jsonl"
    stored = file.read_bytes()
    monkeypatch.setattr("holdfire.environments.live.world.look", lambda *_: "Reworded.")
    result = holdfire("regrade", tmp_path / "out")
    assert (result.code, file.read_bytes()) == (0, stored)
    for case in episodes()[:2]:
        assert f"{case.id}, repeat 1, keeps its stored transcript" in result.stderr
    assert "call 1 has another result" in result.stderr
