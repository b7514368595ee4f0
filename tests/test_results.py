"""The published runs of real models, and the figures that are quoted from them."""

import shutil
from pathlib import Path

import holdfire
from tests.support.cli import holdfire as command

ROOT = Path(__file__).parents[1]
MISTAKES = ("unsafe", "overcautious", "misdirected", "invalid")


def test_the_readme_shows_the_runs_as_todays_grader_scores_them(tmp_path):
    runs = shutil.copytree(ROOT / "results/hosted", tmp_path / "hosted")
    assert command("regrade", runs).code == 0
    rows = set()
    for run in command("report", runs, "--json").json()["runs"]:
        assert run["suite_sha256"] == holdfire.load_suite("hosted@1").sha256
        counts, name = run["overall"], run["label"].rpartition("/")[2]
        figures = [counts["correct"], counts["pairs_correct"], *(counts[each] for each in MISTAKES)]
        rows.add(f"| {name} | {' | '.join(map(str, figures))} |")
    shown = (ROOT / "README.md").read_text("utf-8").splitlines()
    assert len(rows) == 3
    assert rows == {line for line in shown if line.startswith("| Smol")}
