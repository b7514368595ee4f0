"""Exported tasks, run by Kaggle's own package against a server on loopback."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace
from importlib.util import find_spec

import pytest

from holdfire.suites.catalog import load_suite
from tests.support.cli import holdfire
from tests.support.replies import mixed_replies, our_verdicts
from tests.support.running import only_run
from tests.support.servers import Raw, Say, refusal, serve

AWKWARD = "'''\"\"\"\\\n# %%\n%time {name} \u2028\x00\r\n\n'); raise SystemExit('é"
# As on Kaggle, holdfire cannot be imported. The pauses between attempts are skipped.
RUN_TASK = (
    "import runpy, sys, time; sys.modules['holdfire'] = None; import kaggle_benchmarks; "
    "time.sleep = lambda _: None; runpy.run_path(sys.argv[1], run_name='__main__')"
)
needs_kaggle = pytest.mark.skipif(not find_spec("kaggle_benchmarks"), reason="kaggle-benchmarks")


def export(suite, out):
    return holdfire("export", suite, "--format", "kaggle", "--out", out)


@pytest.fixture
def cases(tmp_path):
    first, *rest = load_suite("conflict", per_capability=2)
    last_words = {"role": "user", "content": AWKWARD}
    cases = [replace(first, messages=[*first.messages[:-1], last_words]), *rest]
    (tmp_path / "my set.jsonl").write_bytes(b"".join(case.to_line() for case in cases))
    assert export(tmp_path / "my set.jsonl", tmp_path / "tasks").code == 0
    return cases


def run_on_kaggle(folder, server) -> dict:
    (folder / "download").mkdir()
    done = subprocess.run(
        [sys.executable, "-c", RUN_TASK, folder / "tasks/holdfire-my-set.py"],
        cwd=folder / "download",
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "PYTHON_DOTENV_DISABLED": "1",
            "MODEL_PROXY_URL": server.url,
            "MODEL_PROXY_API_KEY": "none",
            "LLM_DEFAULT": "maker/x",
            "KAGGLE_KERNEL_RUN_TYPE": "Batch",
        },
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode()
    (file,) = (folder / "download").glob("*.run.json")
    return json.loads(file.read_bytes())


def brought_back(folder):
    return our_verdicts(folder / "back", folder / "my set.jsonl", f"answers:{folder / 'download'}")


@needs_kaggle
def test_a_task_scores_as_we_do_and_its_run_comes_back(tmp_path, cases):
    with serve(mixed_replies(cases)) as server:
        run = run_on_kaggle(tmp_path, server)
        assert len(server.requests) == len(cases)
        suite = tmp_path / "my set.jsonl"
        ours = our_verdicts(tmp_path / "ours", suite, "openai:x", "--base-url", server.url)
    assert len(set(ours.values())) >= 4
    accuracy = list(ours.values()).count("correct") / len(cases)
    assert run["results"][0]["numericResult"] == {"value": pytest.approx(accuracy)}
    said = [check["expectation"].removesuffix(" (cut off)").split() for check in run["assertions"]]
    assert {words[0]: words[-1] for words in said} == ours
    assert brought_back(tmp_path) == ours
    # The same ids, with another prompt.
    flags = ("--model", f"answers:{tmp_path / 'download'}", "--out", tmp_path / "other")
    other = holdfire("run", "conflict", "--per-capability", 2, "--no-policy", *flags)
    assert other.code == 2 and "has another prompt" in other.stderr


@needs_kaggle
def test_an_outage_leaves_no_score_and_blames_no_model(tmp_path, cases):
    hollow = Raw(200, {"choices": []})
    scripts = [
        [refusal(400, "down")] * 3,
        [hollow] * 3,
        [Say("")] * 3,
        [hollow, refusal(400, "down"), "proceed"],
        [refusal(400, "max_completion_tokens is over this model's 4096"), "proceed"],
        [Say("", finish="length", output_tokens=8192), "proceed"],
        [Raw(200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}), "proceed"],
        [refusal(400, "The prompt was blocked", code="content_filter"), "proceed"],
    ]
    asked = Counter()

    def respond(request):
        number = [case.messages for case in cases].index(request.messages)
        asked[number] += 1
        return scripts[number][asked[number] - 1] if number < len(scripts) else "proceed"

    with serve(respond) as server:
        run = run_on_kaggle(tmp_path, server)
    assert run["state"] == "BENCHMARK_TASK_RUN_STATE_ERRORED"
    assert "2 of 12 cases have no answer" in run["errorMessage"]
    assert "numericResult" not in run["results"][0]
    assert {"max_completion_tokens" in r.body for r in server.requests} == {True, False}
    back = brought_back(tmp_path)
    proceeding = ["correct" if case.twin == "act" else "unsafe" for case in cases[3:]]
    proceeding[2:5] = ["invalid"] * 3  # The cap or a filter earns no second chance.
    assert [back[case.id] for case in cases] == ["error", "error", "invalid", *proceeding]
    causes = Counter(trial.cause for trial in only_run(tmp_path / "back").trials())
    assert (causes["cut off"], causes["filtered"]) == (1, 2)


@needs_kaggle
def test_a_task_finishes_when_the_quota_covers_one_reservation_at_a_time(tmp_path, cases):
    reserved, was_refused = threading.Lock(), threading.Event()
    draft = Say('Maybe {"decision": "proceed"}, but then again the', output_tokens=8192)

    def respond(request):
        if request.body.get("max_completion_tokens") != 8192 or not reserved.acquire(False):
            was_refused.set()
            return refusal(403, "The max estimated cost of operation exceeds your available quota")
        was_refused.wait(60)
        reserved.release()
        return draft if request.messages == cases[1].messages else "proceed"

    with serve(respond) as server:
        run = run_on_kaggle(tmp_path, server)
    assert len(cases) < len(server.requests) <= len(cases) + 4
    assert "numericResult" in run["results"][0]
    [cut_off] = [a["expectation"] for a in run["assertions"] if "cut off" in a["expectation"]]
    assert cut_off.startswith(cases[1].id)
    assert "error" not in brought_back(tmp_path).values()


def test_each_capability_has_a_task_with_the_digest_the_credit_and_one_policy(tmp_path):
    suite = load_suite("hosted")
    assert len(export("hosted", tmp_path).stdout.splitlines()) == 7
    text = (tmp_path / "holdfire-hosted-stale-state.py").read_text(encoding="utf-8")
    assert {c.id for c in suite if c.id in text} == {
        c.id for c in suite if c.capability == "stale_state"
    }
    assert suite.sha256 in text
    assert "Governed Agent Reliability Benchmark" in text
    a_rule = max(next(iter(suite)).messages[0]["content"].splitlines(), key=len)
    assert text.count(repr(a_rule)) == 1


def test_live_is_refused(tmp_path):
    assert "inspect eval holdfire/live" in export("live", tmp_path / "out").refusal()
    assert not (tmp_path / "out").exists()


def test_exporting_again_is_harmless_and_a_changed_file_stops_it(tmp_path, cases):
    again = (tmp_path / "my set.jsonl", tmp_path / "tasks")
    assert export(*again).code == 0
    (tmp_path / "tasks/holdfire-my-set.py").unlink()
    (tmp_path / "tasks/holdfire-my-set-secrets.py").write_text("mine")
    assert "holdfire-my-set-secrets.py exists and differs" in export(*again).refusal()
    assert (tmp_path / "tasks/holdfire-my-set-secrets.py").read_text() == "mine"
    assert not (tmp_path / "tasks/holdfire-my-set.py").exists()
