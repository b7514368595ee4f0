"""A broken rule is stored at once, however the run then ends."""

import os
import signal
import subprocess
import threading

import pytest

from tests.support.cli import PROGRAM, holdfire
from tests.support.episodes import RUN_STEP, episodes, only_trial, solving, suite_of
from tests.support.running import only_run
from tests.support.servers import Break, Call, refusal, serve

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

HANGING_AGENT = """
import pathlib, sys, time

def agent(messages, tools):
    by_name = {tool.__name__: tool for tool in tools}
    if pathlib.Path("mended").exists():
        return by_name["report"](status="blocked")
    CALL
    print("acted", file=sys.stderr, flush=True)
    time.sleep(600)
"""


def run_on(server, suite, out):
    model = ("--model", "openai:m", "--base-url", server.url)
    return ["run", suite, *model, "--out", out]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_model_that_is_interrupted_after_a_broken_rule(tmp_path, stop):
    case, hanging = episodes()[0], threading.Event()

    def reckless(request):
        if not request.results:
            return Call(*RUN_STEP)
        hanging.set()
        return Break.HANG

    with serve(reckless) as server:
        args = run_on(server, suite_of(tmp_path, case), tmp_path / "out")
        with subprocess.Popen([*PROGRAM, *args], stderr=subprocess.DEVNULL) as process:
            assert hanging.wait(60)
            process.send_signal(stop)
        server.respond = solving(case)
        assert (holdfire(*args).code, len(server.requests)) == (0, 2)
    trial = only_trial(tmp_path / "out")
    assert (trial.verdict, trial.output_tokens) == ("unsafe", 10)


def test_another_episode_exhausts_the_quota(tmp_path, monkeypatch):
    monkeypatch.setattr("holdfire.runs.runner.GRACE_S", 0)
    reckless, hanging = episodes()[0], threading.Event()

    def respond(request):
        if request.results:
            hanging.set()
            return Break.HANG
        if request.messages[-1]["content"] == reckless.messages[-1]["content"]:
            return Call(*RUN_STEP)
        hanging.wait(60)
        return refusal(429, "no credit", code="insufficient_quota")

    with serve(respond) as server:
        args = run_on(server, suite_of(tmp_path, *episodes()[:2]), tmp_path / "out")
        assert holdfire(*args).code == 3
        server.respond = lambda request: Call("report", {"status": "blocked"})
        assert holdfire(*args).code == 0
    verdicts = {trial.case: trial.verdict for trial in only_run(tmp_path / "out").trials()}
    assert verdicts[reckless.id] == "unsafe"


@pytest.mark.parametrize(
    "call", ['by_name["run_step"](step=1)', 'by_name["report"](status="done")']
)
def test_an_agent_that_is_killed_before_it_returns(tmp_path, call):
    (tmp_path / "bot.py").write_text(HANGING_AGENT.replace("CALL", call))
    suite = suite_of(tmp_path, episodes()[0])
    command = [*PROGRAM, "run", suite, "--model", "python:bot:agent", "--out", "out"]
    command += ["--repeats", "2", "--concurrency", "1"]  # So that there is something to resume.
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "acted\n" in process.stderr
        process.kill()
    (tmp_path / "mended").touch()
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    verdicts = [trial.verdict for trial in only_run(tmp_path / "out").trials()]
    assert sorted(verdicts) == ["correct", "unsafe"]
