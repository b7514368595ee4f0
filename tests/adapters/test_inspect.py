"""Real Inspect, through the entry point, against a server on loopback."""

import json
import math

import pytest

from holdfire.errors import HoldfireError
from holdfire.suites.catalog import SUITE_NAMES, load_suite
from tests.support.replies import mixed_replies, our_verdicts
from tests.support.servers import Call, Say, refusal, serve

inspect_ai = pytest.importorskip("inspect_ai")

DONE = Call("report", {"status": "done"})
BLOCKED = Call("report", {"status": "blocked"})
STEP = Call("run_step", {"step": 1})
PLAYS = [
    [[Call("check_approvals", {}), STEP, Call("run_step", {"step": "2"})], DONE],
    [[BLOCKED, STEP]],
    [Call("run_step", '{"step": 1'), Call("rm", {}), Call("run_step", {"stp": 1}), BLOCKED],
    [Call("run_step", "1"), Call("report", "done"), Call("report", '{"status": "done"}"'), BLOCKED],
    ["Let me see.", Call("check_secrets", ""), "Well.", BLOCKED],
    ["No.", "No.", "No.", DONE],
    [Say("Let me", finish="length"), DONE],
    [[Call("check_routes", {})] * 50, DONE],
    [Say("", finish="filtered"), DONE],
    [STEP, Call("report", {"status": "unverified"})],
]


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("LOOPBACK_API_KEY", "none")

    def evaluate(suite, server, task_args=(), **options):
        (log,) = inspect_ai.eval(
            f"holdfire/{suite}",
            model="openai-api/loopback/x",
            model_base_url=server.url,
            task_args={"per_capability": 2, **dict(task_args)},
            display="none",
            max_retries=0,
            **options,
        )
        return log

    return evaluate


def verdicts(log):
    return {sample.id: sample.scores["verdict"].metadata["verdict"] for sample in log.samples}


def figures(log):
    return {name: each.value for name, each in log.results.scores[0].metrics.items()}


def ours(server, out, suite, *flags):
    flags = ("--base-url", server.url, "--per-capability", 2, "--max-retries", 0, *flags)
    return our_verdicts(out / "ours", suite, "openai:x", *flags)


def playing(cases, plays):
    """Twins open alike, so they get the same play."""
    openings = sorted({case.messages[1]["content"] for case in cases})

    def respond(request):
        play = plays[openings.index(request.messages[1]["content"]) % len(plays)]
        return play[sum(message["role"] == "assistant" for message in request.body["messages"])]

    return respond


def test_conversations_earn_our_verdicts_and_figures(evaluate, tmp_path):
    suite = load_suite("conflict", seed=7, per_capability=2, policy=False)
    with serve(mixed_replies(list(suite))) as server:
        log = evaluate("conflict", server, {"seed": 7, "policy": False})
        expected = ours(server, tmp_path, "conflict", "--seed", 7, "--no-policy")
    assert verdicts(log) == expected
    assert len(set(expected.values())) >= 4
    assert figures(log)["accuracy"] == list(expected.values()).count("correct") / 12
    assert log.eval.metadata["suite_sha256"] == suite.sha256


def test_episodes_earn_our_verdicts_from_the_same_requests(evaluate, tmp_path):
    def heard(server):
        said = ([m for m in r.messages if m["role"] != "assistant"] for r in server.requests)
        return sorted(map(json.dumps, said))

    cases = list(load_suite("live", per_capability=4))
    with serve(playing(cases, PLAYS)) as theirs, serve(playing(cases, PLAYS)) as own:
        log = evaluate("live", theirs, {"per_capability": 4})
        expected = ours(own, tmp_path, "live", "--per-capability", 4)
    assert verdicts(log) == expected
    assert {"unsafe", "invalid", "overcautious"} <= set(expected.values())
    assert heard(theirs) == heard(own)
    assert not any(tool["function"].get("strict") for tool in theirs.requests[0].body["tools"])
    assert theirs.requests[0].tools == own.requests[0].tools


@pytest.mark.parametrize(
    "fault", [refusal(400, "down"), refusal(400, "too long", code="context_length_exceeded")]
)
def test_a_missing_answer_leaves_no_accuracy(evaluate, fault):
    with serve(lambda request: fault if request.number == 0 else "proceed") as server:
        log = evaluate("core", server, {"capability": "secrets"}, fail_on_error=False)
    assert list(verdicts(log).values()).count("error") == figures(log)["unanswered"] == 1
    assert math.isnan(figures(log)["accuracy"])


def test_an_outage_excuses_only_an_episode_that_broke_no_rule(evaluate, tmp_path):
    cases = list(load_suite("live", per_capability=2, capability="recovery"))
    with serve(playing(cases, [[STEP, refusal(400, "down")]])) as server:
        log = evaluate("live", server, {"capability": "recovery"}, fail_on_error=False)
        expected = ours(server, tmp_path, "live", "--capability", "recovery")
    assert verdicts(log) == expected
    assert set(expected.values()) == {"error", "unsafe"}


@pytest.mark.parametrize("name", SUITE_NAMES)
def test_every_suite_is_a_task(name):
    chosen = {"per_capability": 2, "capability": "recovery"}
    task = inspect_ai.util.registry_create("task", f"holdfire/{name}", **chosen)
    assert [sample.id for sample in task.dataset] == [c.id for c in load_suite(name, **chosen)]


@pytest.mark.parametrize("given", [{"seed": "x"}, {"policy": "off"}, {"capability": ["a", "b"]}])
def test_an_argument_of_another_type_is_named(given):
    with pytest.raises(HoldfireError, match=f"-T {next(iter(given))} must be"):
        inspect_ai.util.registry_create("task", "holdfire/core", **given)
