"""Real processes, ended without warning."""

import math
import multiprocessing
import os
import random
import signal
import subprocess
import threading
from collections import Counter

import pytest

from holdfire.cli.main import dispatch
from holdfire.store.folder import find_runs
from holdfire.store.writer import answered
from tests.support.cli import PROGRAM, holdfire, holdfire_process
from tests.support.running import SMALL, ask, case_of, only_run, oracle, right, wrong
from tests.support.servers import Break, Raw, refusal, serve

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
FAULTS = [refusal(500, "oops"), refusal(429, "wait", retry_after=0), Break.RESET, Raw(200, "<p>")]
KILLS = 20


def mediocre(request):
    case = case_of(request)
    return random.Random(case.id).choice([right(case), right(case), wrong(case), "Hmm."])


def start(*args):
    """A command in a process forked from one that has done the imports, so that many are cheap."""
    context = multiprocessing.get_context("forkserver")
    heavy = ["pytest", "filelock", "holdfire.api", "holdfire.agents.hosted.agent"]
    context.set_forkserver_preload([*heavy, "holdfire.cli.main"])
    process = context.Process(target=dispatch, args=([str(arg) for arg in args],))
    process.start()
    return process


def scores(result):
    [run] = result.json()["runs"]
    return run["overall"], run["capabilities"], run["usage"]


def test_a_run_killed_again_and_again_ends_with_the_scores_of_an_undisturbed_one(tmp_path):
    with serve(mediocre) as server:
        expected = scores(ask(server, tmp_path / "calm", "--repeats", 3, suite=["hosted"]))
    chance, out, due = random.Random(1), tmp_path / "rough", threading.Event()
    kill_at = 0

    def respond(request):
        if request.number >= kill_at:
            due.set()
        if request.number > kill_at + 2:  # However late the kill comes, the run is not over.
            return Break.HANG
        faulty = random.Random(request.number)
        return faulty.choice(FAULTS) if faulty.random() < 0.2 else mediocre(request)

    with serve(respond) as server:
        model = ["--model", "openai:m", "--base-url", server.url]
        args = ["run", "hosted", *model, "--repeats", "3", "--out", out, "--max-retries", "0"]
        for _ in range(KILLS):
            kill_at = len(server.requests) + chance.randrange(14)
            due.clear()
            process = start(*args, "--concurrency", 3)
            reached = due.wait(60)
            process.kill()
            process.join()
            assert (reached, process.exitcode) == (True, -signal.SIGKILL)
            if chance.random() < 0.5:
                with (only_run(out).path / "trials.jsonl").open("ab") as trials:
                    trials.write(b'{"case": "torn", "repeat": 0, "re')
        kill_at = math.inf
        assert 0 < len(answered(only_run(out).attempts())) < 180
        result = next(r for _ in range(20) if (r := holdfire(*args, "--json")).code == 0)
    assert scores(result) == expected
    stored = Counter((t.case, t.repeat) for t in only_run(out).attempts() if t.reply is not None)
    assert set(stored.values()) == {1}


def test_ctrl_c_keeps_the_answers_and_a_second_process_is_refused_meanwhile(tmp_path):
    hanging = threading.Event()

    def respond(request):
        if request.number == 4:
            hanging.set()
            return Break.HANG
        return oracle(request)

    with serve(respond) as server:
        model = ["--model", "openai:m", "--base-url", server.url, "--concurrency", "1"]
        command = [*PROGRAM, "run", *SMALL, *model, "--out", tmp_path]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            hanging.wait(60)
            second = ask(server, tmp_path)
            process.send_signal(signal.SIGINT)
            said = process.stderr.read()
        assert "in use by another" in second.refusal()
        assert (process.returncode, said.count("\n")) == (130, 1)
        assert f"--out {tmp_path}" in said
        assert (ask(server, tmp_path).code, len(server.requests)) == (0, 11)


def test_a_write_that_stops_half_way_leaves_no_half_line(tmp_path):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_001, 200_001))

    args = ("run", *SMALL, "--model", "baseline:oracle", "--repeats", 300, "--out", tmp_path)
    # The limit would also cut short a large .pyc, and break that module for every later process.
    full = holdfire_process(*args, env={"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=limit_file_size)
    [run] = find_runs([tmp_path])
    assert (full.code, (run.path / "trials.jsonl").read_bytes()[-2:]) == (3, b"}\n"), full.stderr
    resumed = holdfire(*args)
    assert (resumed.code, len(list(run.attempts()))) == (0, 3000), resumed.stderr
