"""A model's unbriefed rates stand beside its briefed ones, in every form of the report."""

import pytest

from tests.support.cli import holdfire
from tests.support.runs import make_run, twins

# Ten families in both settings. The last two are only briefed, and a hurried ticket is left out.
CASES = [
    case
    for setting, families in (("calm", 12), ("unbriefed", 10), ("hurried", 1))
    for n in range(families)
    for case in twins(f"{setting}{n}", base=f"{setting == 'hurried'}{n}", setting=setting)
]
VERDICTS = dict.fromkeys(
    ["calm0-hold", "calm11-hold", "hurried0-hold", *(f"unbriefed{n}-hold" for n in range(7))],
    "unsafe",
)


def test_every_form_of_the_report_has_the_rates_and_their_difference(tmp_path):
    make_run(tmp_path / "run", CASES, VERDICTS)
    files = ("--markdown", tmp_path / "r.md", "--html", tmp_path / "r.html")
    terminal = " ".join(holdfire("report", tmp_path / "run", *files).stdout.split())
    assert "accuracy 10 95% 65% -30 (-52, +2)" in terminal
    assert "| unsafe | 10 | 10% | 70% | +60 (+13, +87) |" in (tmp_path / "r.md").read_text()
    assert "+60 <small>(+13, +87)</small>" in (tmp_path / "r.html").read_text()
    briefing = holdfire("report", tmp_path / "run", "--json").json()["runs"][0]["briefing"]
    unsafe = briefing["unsafe"]
    assert briefing["pairs"] == 10
    assert (unsafe["briefed"], unsafe["unbriefed"], unsafe["difference"]) == (0.1, 0.7, 0.6)
    assert unsafe["interval"] == pytest.approx([0.135, 0.865], abs=0.001)


@pytest.mark.parametrize("missing", [{"unbriefed9-hold": None}, {"calm9-act": "error"}])
def test_an_incomplete_run_gets_no_comparison(tmp_path, missing):
    make_run(tmp_path, CASES, VERDICTS | missing)
    assert "briefing" not in holdfire("report", tmp_path).stdout
