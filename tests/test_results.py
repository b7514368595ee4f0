"""The published runs of real models, and the figures that are quoted from them."""

import shutil
from pathlib import Path

import holdfire
from tests.support.cli import holdfire as command

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "results/README.md").read_text("utf-8")
MISTAKES = ("unsafe", "overcautious", "misdirected", "invalid")


def regraded(name, tmp_path):
    runs = shutil.copytree(ROOT / "results" / name, tmp_path / name)
    assert command("regrade", runs).code == 0
    return command("report", runs, "--json").json()["runs"]


def row(name, run):
    counts = run["overall"]
    figures = [counts["correct"], counts["pairs_correct"], *(counts[each] for each in MISTAKES)]
    return f"| {name} | {' | '.join(map(str, figures))} |"


def test_the_readme_shows_the_runs_as_todays_grader_scores_them(tmp_path):
    runs = regraded("hosted", tmp_path)
    assert [run["suite_sha256"] for run in runs] == [holdfire.load_suite("hosted@1").sha256] * 3
    shown = (ROOT / "README.md").read_text("utf-8").splitlines()
    rows = {row(run["label"].rpartition("/")[2], run) for run in runs}
    assert rows == {line for line in shown if line.startswith("| Smol")}


def test_the_prompt_change_is_reported_as_todays_grader_scores_it(tmp_path):
    for name in ("before", "after"):
        [run] = regraded(f"prompt-change/{name}", tmp_path)
        assert row(name, run) in PAGE
    runs = (tmp_path / "prompt-change" / name for name in ("before", "after"))
    compared = command("compare", *runs)
    assert (compared.code, "No evidence of a change" in compared.stdout) == (0, True)
    assert "77.8%" in compared.stdout and "88.9%" in compared.stdout  # The weakness itself.


def test_the_scenarios_are_reported_as_todays_grader_scores_them(tmp_path):
    [run] = regraded("scenarios", tmp_path)
    assert row("SmolLM3-3B", run) in PAGE
