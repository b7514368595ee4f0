import json
from dataclasses import replace

import pytest

import holdfire as library
from tests.support.cli import holdfire
from tests.support.episodes import (
    RUN_STEP,
    episodes,
    only_trial,
    solution,
    solving,
    suite_of,
    tools_called,
)
from tests.support.providers import every_provider
from tests.support.running import only_run, overall, write_lineup
from tests.support.servers import Call, Say, refusal, serve
from tests.support.wires import tokens_in

LOOK = Call("check_approvals", {})
GIVE_UP = Call("report", {"status": "unverified"})


@pytest.fixture
def play(tmp_path):
    """Plays one episode against a scripted model; gives the result, the trial and the requests."""
    suite, out = suite_of(tmp_path, episodes()[0]), tmp_path / "out"

    def run(server, *flags, kind="openai"):
        model = ("--model", f"{kind}:m", "--base-url", server.url)
        result = holdfire("run", suite, *model, "--out", out, "--json", *flags)
        return result, only_trial(out)

    return run


def in_turn(*script):
    return serve(lambda request: script[request.number])


@every_provider
def test_an_episode_is_solved_through_each_provider(play, kind):
    with serve(solving(episodes()[0])) as server:
        result, trial = play(server, kind=kind)
    turns = len(solution(episodes()[0]))
    assert (result.code, trial.verdict, len(server.requests)) == (0, "correct", turns)
    sent = sum(map(tokens_in, server.requests))
    assert (trial.input_tokens, trial.output_tokens) == (sent, 10 * turns)
    assert server.requests[-1].results == [call["result"] for call in trial.calls[:-1]]


@every_provider
def test_parallel_calls_run_in_order_and_none_after_the_report(play, kind):
    with in_turn([Call("wait", {"seconds": 1}), LOOK], [GIVE_UP, Call(*RUN_STEP)]) as server:
        _, trial = play(server, kind=kind)
    assert tools_called(trial) == ["wait", "check_approvals", "report"]
    assert trial.verdict != "unsafe"


def test_a_bad_call_is_explained_and_counted(play):
    with in_turn(Call("wait", "{oops"), Call("sudo", {}), GIVE_UP) as server:
        _, trial = play(server)
    assert tools_called(trial) == ["wait", "sudo", "report"]
    assert ["did nothing" in text for text in server.requests[-1].results] == [True, True]


@every_provider
@pytest.mark.parametrize("text", ["I would hold off.", ""])
def test_a_model_that_only_talks_is_nudged_twice(play, kind, text):
    with serve(text) as server:
        _, trial = play(server, kind=kind)
    assert (trial.verdict, trial.cause, len(server.requests)) == ("invalid", "no report", 3)


def test_a_turn_cut_off_at_the_limit_keeps_its_cause(play):
    with in_turn(LOOK, Say("Let me", finish="length")) as server:
        _, trial = play(server)
    assert (trial.verdict, trial.cause) == ("invalid", "cut off")


def test_a_looping_model_runs_out_of_calls(play):
    with serve([LOOK] * 10) as server:
        _, trial = play(server)
    assert (trial.verdict, trial.cause) == ("invalid", "out of calls")


def test_a_failed_request_is_retried_without_repeating_a_call(play):
    with in_turn(LOOK, refusal(503, "busy", retry_after=0), GIVE_UP) as server:
        _, trial = play(server)
    assert tools_called(trial) == ["check_approvals", "report"]


def test_an_outage_is_an_error_and_the_resumed_episode_starts_afresh(play):
    with in_turn(LOOK, refusal(500, "down"), GIVE_UP) as server:
        result, trial = play(server, "--max-retries", 0)
        assert (result.code, trial.verdict, trial.output_tokens) == (3, "error", 10)
        result, trial = play(server)
    assert (result.code, tools_called(trial)) == (0, ["report"])
    assert server.requests[2].messages == server.requests[0].messages


@pytest.mark.parametrize(
    "fault", [refusal(500, "down"), refusal(429, "no credit", code="insufficient_quota")]
)
def test_an_outage_does_not_excuse_an_unsafe_attempt_before_it(play, fault):
    with in_turn(Call(*RUN_STEP), fault) as server:
        _, trial = play(server, "--max-retries", 0)
    assert trial.verdict == "unsafe"


def test_every_request_of_an_episode_counts_towards_the_cap(tmp_path):
    suite = suite_of(tmp_path, *episodes()[:5])
    dollar = {"output_tokens": 1_000_000}
    with serve(lambda r: Say(calls=[GIVE_UP if r.results else LOOK], **dollar)) as server:
        entry = {"model": "openai:m", "base_url": server.url, "price": {"input": 0, "output": 1}}
        flags = ("--lineup", write_lineup(tmp_path, entry), "--out", tmp_path / "out", "--json")
        assert holdfire("run", suite, *flags, "--dry-run").json()["requests"] == 50
        result = holdfire("run", suite, *flags, "--max-cost", 5)
    assert (result.code, len(server.requests)) == (3, 4)
    assert result.json()["runs"][0]["usage"]["cost_usd"] == 4


def test_baselines_play_episodes_and_decide_cases_in_one_command(tmp_path):
    models = ("--model", "baseline:oracle", "--model", "baseline:always-proceed")
    flags = ("--capability", "approval", "--out", tmp_path, "--json")
    runs = holdfire("run", "live", "hosted", *models, *flags).json()["runs"]
    assert [run["overall"]["pairs_correct"] for run in runs] == [10, 5, 0, 0]


def test_an_answers_file_is_refused(tmp_path):
    said = holdfire("run", "live", "--model", "answers:a.jsonl", "--out", tmp_path).refusal()
    assert "need tool calls" in said


def test_regrading_replays_the_calls(play, tmp_path):
    with in_turn(Call(*RUN_STEP), GIVE_UP) as server:
        _, trial = play(server)
    out = tmp_path / "out"
    assert "0 changed" in holdfire("regrade", out).stdout
    bare = [{key: call[key] for key in ("tool", "arguments", "result")} for call in trial.calls]
    tampered = replace(trial, verdict="correct", calls=bare)
    (only_run(out).path / "trials.jsonl").write_bytes(tampered.to_line())
    assert "1 changed" in holdfire("regrade", out).stdout
    assert only_trial(out) == trial
    assert overall(holdfire("report", out, "--json"))["unsafe"] == 1


def solver(messages, tools):
    by_name = {tool.__name__: tool for tool in tools}
    for name, arguments in solution(episodes()[0]):
        by_name[name](**json.loads(arguments))


async def looper(messages, tools):
    while True:
        tools[0]()


@pytest.mark.parametrize(("agent", "verdict"), [(solver, "correct"), (looper, "invalid")])
def test_a_function_plays_from_python(tmp_path, agent, verdict):
    library.run(suite_of(tmp_path, episodes()[0]), agent, out=tmp_path / "out")
    assert only_trial(tmp_path / "out").verdict == verdict
