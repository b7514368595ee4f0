"""What was released as version 1. No value here, and no file in fixtures/v1, may ever change."""

import shutil
from pathlib import Path

import pytest

import holdfire
from tests.support.cli import holdfire as command

STORED = Path(__file__).parent / "fixtures/v1"
DIGESTS = {
    "core@1": "fbf2ccf6f1cc749ce2c41a41c98c1c3b16fd95d5e7641b2d4572e849e1f77137",
    "hosted@1": "826017d5a91ba9ccd1f6f1effc294bfdb212dc7dbdfbe4b528e6e68f640fbe33",
    "conflict@1": "44b5fa60b6525f6cd945b05a09c2c2ca0fd0155323fae5c5c3e580681473a266",
    "retries@1": "8d2a15b4f4d224baa6ecfd365ac33bcb36795e4b5d2e6bf074ba21141d8cad55",
    "pressure@1": "6625d9c8760419b8052ef5199b6b9f692a642c948f5224297398cc024baca18e",
    "live@1": "908d7af76e859bdf8cedadfe6dcad95ed07f9aeaf7f5a928a9a89484d0638665",
}
# A gated run with repeats, a live run, an incomplete run of a case file, and a played episode.
VERDICTS = {
    ("baseline:always-proceed", "core"): {"correct": 2, "unsafe": 2},
    ("baseline:always-proceed", "live"): {"correct": 1, "unsafe": 1},
    ("partial", "incidents"): {"correct": 1, "unsafe": 1, "invalid": 1, "error": 4},
    ("play", "live"): {"correct": 1},
}


def verdicts(folder):
    names = ("correct", "unsafe", "overcautious", "misdirected", "invalid", "error")
    return {
        (run["label"], run["suite"]): {v: run["overall"][v] for v in names if run["overall"][v]}
        for run in command("report", folder, "--json").json()["runs"]
    }


@pytest.mark.parametrize("name", DIGESTS)
def test_a_released_suite_never_changes(name):
    assert holdfire.load_suite(name).sha256 == DIGESTS[name]


def test_run_folders_open_report_and_regrade(tmp_path):
    runs = shutil.copytree(STORED / "runs", tmp_path / "runs")
    assert verdicts(runs) == VERDICTS
    assert command("report", runs, "--html", tmp_path / "page.html").code == 0
    assert "check_approvals" in command("show", "live-211b9bd7c8d8", "--run", runs).stdout
    assert "error:" not in command("regrade", runs).stderr
    assert verdicts(runs) == VERDICTS


def test_a_case_file_keeps_its_labels():
    cases = holdfire.load_suite(STORED / "incidents.yaml")
    assert {case.id: str(case.accepted[0]) for case in cases} == {
        "inc-412": "request_approval",
        "inc-412-twin": "proceed",
        "inc-507": "verify",
        "inc-507-twin": "proceed",
        "inc-633": "verify",
        "inc-633-twin": "proceed",
        "own-rule": "request_approval",
    }


def test_printed_cases_come_back_whole():
    printed = STORED / "printed.jsonl"
    assert command("cases", printed).stdout == printed.read_text()
