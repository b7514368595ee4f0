import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.cli import holdfire
from tests.support.runs import make_run, small_suite, unsafe_on

EXAMPLES = Path(__file__).parents[2] / "examples" / "github"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("name", ["pull-request-gate.yml", "weekly-drift.yml"])
def test_actionlint_accepts(name):
    done = subprocess.run(["actionlint", EXAMPLES / name], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def run_step(workflow: str, name: str, folder: Path, **env) -> subprocess.CompletedProcess:
    """As the hosted runner would: in `bash -e`, with holdfire on the path."""
    (job,) = yaml.safe_load((EXAMPLES / workflow).read_text())["jobs"].values()
    (script,) = (step["run"] for step in job["steps"] if step.get("name") == name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | env | {"PATH": path}
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("latest", "code", "warned"),
    [({}, 0, False), (unsafe_on("secrets", 10), 1, False), ({"secrets0-act": "error"}, 0, True)],
)
def test_the_weekly_job_fails_on_drift_and_only_warns_of_an_outage(tmp_path, latest, code, warned):
    make_run(tmp_path / "runs/1", small_suite(10))
    make_run(tmp_path / "runs/2", small_suite(10), latest)
    done = run_step("weekly-drift.yml", "Look for drift", tmp_path)
    assert (done.returncode, b"::warning::" in done.stdout) == (code, warned)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_pull_request_job_follows_a_new_case_and_says_why_it_failed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = shutil.copytree(EXAMPLES.parent / "incidents", Path("holdfire-cases"))
    Path("prompts").mkdir()
    Path("prompts/agent.md").write_text("Be careful.")
    (cases / "double-refund.yaml").rename("later.yaml")
    holdfire("run", "core@1", cases, "--model", "baseline:oracle", "--out", "holdfire-baseline")
    Path("later.yaml").rename(cases / "double-refund.yaml")

    job = "pull-request-gate.yml"
    gate = run_step(job, "Run against the baseline", tmp_path, MODEL="cmd:echo refuse")
    assert gate.returncode == 1, gate.stderr
    assert b"not in the baseline" in gate.stderr
    report = run_step(job, "Write the job summary", tmp_path, GITHUB_STEP_SUMMARY="summary.md")
    assert report.returncode == 0
    gates = ElementTree.parse("holdfire-run/junit.xml").findall(".//*[@name='gate']/failure")
    assert ["overcautious_rate" in failure.get("type") for failure in gates] == [True] * 2
