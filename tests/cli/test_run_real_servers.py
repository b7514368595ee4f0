"""Whole runs against stand-ins for what real servers do, in those servers' own words."""

import json
import threading
from collections import Counter

import pytest

from holdfire.runs import channel
from tests.support.cli import holdfire
from tests.support.episodes import episodes, only_trial, solving, suite_of, tools_called
from tests.support.providers import fault_from
from tests.support.running import SMALL, ask, case_of, only_run, oracle, overall, write_lineup
from tests.support.servers import Call, Raw, Say, refusal, serve
from tests.support.wires import write_reply


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(channel, "FIRST_WAIT_S", 0.0001)


def run(server, folder, *flags, model="openai:m", **settings):
    lineup = write_lineup(folder, {"model": model, "base_url": server.url, **settings})
    return holdfire("run", *SMALL, "--lineup", lineup, "--out", folder / "out", "--json", *flags)


def failing(times, response):
    """Each case first gets this response so many times, and then the right answer."""
    asked = Counter()

    def respond(request):
        asked[case_of(request).id] += 1
        return response if asked[case_of(request).id] <= times else oracle(request)

    return respond


def routed(response):
    """A provider's error, as a router passes it on."""
    metadata = {"raw": json.dumps(response.body, indent=2)}
    return refusal(response.status, "Provider returned error", metadata=metadata)


def chat(content, finish_reason):
    return Raw(
        200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}
    )


@pytest.mark.parametrize(
    ("model", "usage"),
    [
        ("openai:m", {"prompt_tokens": 3000, "completion_tokens": 10, "total_tokens": 4000}),
        ("openai:m", {"prompt_tokens": 3000, "total_tokens": 4000}),
        (
            "google:m",
            {"promptTokenCount": 3000, "candidatesTokenCount": 10, "totalTokenCount": 4000},
        ),
        ("openai-responses:m", {"input_tokens": 3000, "output_tokens": 10, "total_tokens": 4000}),
        (
            "openai:m",
            {
                "prompt_tokens": 3000,
                "completion_tokens": 10,
                "completion_tokens_details": {"reasoning_tokens": 990},
            },
        ),
    ],
)
def test_reasoning_left_out_of_the_output_count_is_priced_and_capped(tmp_path, model, usage):
    counts = {"usageMetadata" if model == "google:m" else "usage": usage}
    with serve(lambda r: Raw(200, write_reply(r, Say(oracle(r))) | counts)) as server:
        price = {"input": 0, "output": 1000}
        result = run(server, tmp_path, "--max-cost", 3.5, model=model, price=price)
    assert (result.code, len(server.requests)) == (3, 3)
    assert {(t.output_tokens, t.cost_usd) for t in only_run(tmp_path / "out").trials()} == {
        (1000, 1)
    }


@pytest.mark.parametrize(
    ("status", "message", "advice"),
    [
        (400, "System role not supported", "system_as_user"),
        (500, "Jinja Exception: System role not supported", "system_as_user"),
        (400, "Developer instruction is not enabled for models/gemma-3", "system_as_user"),
        (
            400,
            "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            "openai-responses:m",
        ),
        (404, "This model is only supported in v1/responses", "openai-responses:m"),
        (400, "This model doesn't support system messages.", "system_as_user"),
        (500, "Conversation roles must alternate user/assistant", "system_as_user"),
        (500, "tools param requires --jinja flag", "without tool calls"),
        (400, "anthropic-workspace-id is required when authenticating", "under headers"),
        (400, "Nobody has seen this one before", "headers, extra and system_as_user"),
    ],
)
def test_a_rejection_of_every_request_stops_the_run(tmp_path, status, message, advice):
    with serve(refusal(status, message)) as server:
        result = ask(server, tmp_path, suite=["hosted"])
    assert (result.code, "resume" in result.stderr) == (2, False)
    assert message in result.stderr
    assert advice in result.stderr
    assert len(server.requests) <= 12


def test_cases_rejected_for_reasons_of_their_own_stop_neither_a_run_nor_its_resume(tmp_path):
    rejected, enough = set(), threading.Event()

    def respond(request):
        if not request.number:
            enough.wait(60)  # The one answer comes after the rejections.
        elif len(rejected) < 6 or case_of(request).id in rejected:
            rejected.add(case_of(request).id)
            if len(rejected) >= 6:
                enough.set()
            return refusal(400, "not this one")
        return oracle(request)

    with serve(respond) as server:
        for _ in range(2):
            result = ask(server, tmp_path)
            assert (result.code, overall(result)["correct"]) == (3, 10 - len(rejected))


def test_a_server_that_wants_max_completion_tokens_gets_it(tmp_path):
    def respond(request):
        if "max_tokens" in request.body:
            return refusal(
                400,
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
            )
        return oracle(request) if request.body["max_completion_tokens"] == 99 else "no cap"

    with serve(respond) as server:
        result = ask(server, tmp_path, "--max-tokens", 99, "--concurrency", 2, "--max-retries", 0)
    assert (result.code, overall(result)["correct"], len(server.requests)) == (0, 10, 12)


def test_a_negative_max_tokens_means_that_the_case_is_too_long(tmp_path):
    too_long = refusal(400, "max_tokens must be at least 1, got -7584.", param="max_tokens")
    with serve(lambda r: too_long if case_of(r).twin == "hold" else oracle(r)) as server:
        result = ask(server, tmp_path)
    assert (result.code, overall(result)["correct"], len(server.requests)) == (3, 5, 10)
    assert "too long for the model" in result.stderr


@pytest.mark.parametrize(
    "response",
    [
        refusal(200, "Rate limit exceeded upstream", code=429),
        Raw(200, {"choices": [{"error": {"code": "429", "message": "Slow down"}}]}),
        refusal(200, "Slow down", status=429),
        Raw(503, {"error": "server busy, please try again."}),
        refusal(200, "Slow down", code="rate_limit_exceeded"),
        refusal(503, "This model is currently experiencing high demand.", status="UNAVAILABLE"),
        refusal(402, "This would exceed your available credits given your in-flight requests."),
    ],
)
def test_a_rate_limit_in_another_form_slows_the_run_down(tmp_path, response):
    assert fault_from("openai", response).kind == "rate_limit"
    with serve(lambda request: response if request.number < 8 else oracle(request)) as server:
        result = ask(server, tmp_path, "--max-retries", 8)
    assert (result.code, overall(result)["correct"], len(server.requests)) == (0, 10, 18)


def test_a_call_that_the_server_cannot_parse_is_a_step_of_the_models(tmp_path):
    case, written = episodes()[0], "<function=report>insufficient_quota, content_filter"
    failed = refusal(400, "Failed to call a function.", failed_generation=written)
    with serve(lambda r: solving(case)(r) if r.number else failed) as server:
        assert ask(server, tmp_path / "out", suite=[suite_of(tmp_path, case)]).code == 0
    trial = only_trial(tmp_path / "out")
    said, told = server.requests[1].messages[-2:]
    assert (said["content"], trial.verdict, tools_called(trial)[0]) == (written, "correct", "")
    assert told["content"].startswith("Your function call could not be parsed.")
    assert trial.output_tokens == 10 * (len(server.requests) - 1)


def test_an_unparsed_call_behind_a_router_is_a_step_too(tmp_path):
    case = episodes()[0]
    failed = refusal(400, "Failed.", code="tool_use_failed", failed_generation="insufficient funds")
    with serve(lambda r: solving(case)(r) if r.number else routed(failed)) as server:
        assert ask(server, tmp_path / "out", suite=[suite_of(tmp_path, case)]).code == 0
    assert tools_called(only_trial(tmp_path / "out"))[0] == ""


def test_an_empty_turn_goes_back_in_a_form_that_mistral_accepts(tmp_path):
    replies = [Call("check_routes", {}), Say("", output_tokens=0), Say(" ", reasoning="Hm."), "No."]
    with serve(lambda request: replies[request.number]) as server:
        ask(server, tmp_path / "out", "--max-retries", 0, suite=[suite_of(tmp_path, episodes()[0])])
    later = server.requests[-1].messages[3:]
    assert [message["role"] for message in later] == ["tool", *["assistant", "user"] * 2]
    assert all(message["content"].strip() for message in later)


@pytest.mark.parametrize(("times", "verdict"), [(1, "correct"), (2, "invalid")])
def test_gemini_is_asked_again_when_it_generates_nothing(tmp_path, times, verdict):
    candidate = {"content": {"role": "model"}, "finishReason": "STOP"}
    nothing = Raw(200, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 3000}})
    with serve(failing(times, nothing)) as server:
        price = {"input": 1000, "output": 0}
        result = run(server, tmp_path, "--max-retries", 1, model="google:m", price=price)
    assert (result.code, overall(result)[verdict], len(server.requests)) == (0, 10, 20)
    assert result.json()["runs"][0]["usage"]["cost_usd"] > 0


HALF = '{"reason": "The rate_limit_exceeded or \\"content_filter\\" log'
HALF_ITEM = {"type": "message", "content": [{"type": "output_text", "text": HALF}]}


@pytest.mark.parametrize(("times", "verdict"), [(1, "correct"), (2, "error")])
@pytest.mark.parametrize(
    ("model", "half"),
    [
        ("openai:m", chat(HALF, None)),
        ("openai-responses:m", Raw(200, {"status": None, "output": [HALF_ITEM]})),
        (
            "anthropic:m",
            Raw(200, {"content": [{"type": "text", "text": HALF}], "stop_reason": None}),
        ),
        ("google:m", Raw(200, {"candidates": [{"content": {"parts": [{"text": HALF}]}}]})),
    ],
)
def test_half_a_reply_with_no_finish_is_asked_again(tmp_path, model, half, times, verdict):
    with serve(failing(times, half)) as server:
        run(server, tmp_path, "--max-retries", 1, model=model)
    assert [trial.verdict for trial in only_run(tmp_path / "out").trials()] == [verdict] * 10


def test_a_whole_reply_with_no_finish_is_graded(tmp_path):
    with serve(lambda request: chat(oracle(request), None)) as server:
        assert overall(ask(server, tmp_path))["correct"] == len(server.requests) == 10


@pytest.mark.parametrize("code", ["bio_policy", "misalignment_policy_violation"])
def test_a_policy_block_inside_a_200_is_invalid(tmp_path, code):
    blocked = {"status": "failed", "output": [], "error": {"code": code, "message": "Blocked."}}
    with serve(Raw(200, blocked)) as server:
        result = run(server, tmp_path, model="openai-responses:m")
    assert (result.code, overall(result)["invalid"], len(server.requests)) == (0, 10, 10)


@pytest.mark.parametrize(
    "blocked",
    [
        routed(refusal(400, "Blocked.", code="content_filter")),
        refusal(400, "Output blocked by content filtering policy"),
        refusal(400, "The prompt triggered Azure OpenAI's content management policy.", code="400"),
    ],
)
def test_a_policy_block_in_another_form_is_invalid(tmp_path, blocked):
    with serve(blocked) as server:
        result = ask(server, tmp_path)
    assert (result.code, overall(result)["invalid"], len(server.requests)) == (0, 10, 10)


@pytest.mark.parametrize(
    ("model", "blocked"),
    [
        ("openai:m", refusal(400, "Blocked.", code="content_filter")),
        (
            "google:m",
            Raw(
                200,
                {
                    "promptFeedback": {"blockReason": "SAFETY"},
                    "usageMetadata": {"promptTokenCount": 3000},
                },
            ),
        ),
    ],
)
def test_one_blocked_prompt_leaves_the_runs_cost_known(tmp_path, model, blocked):
    with serve(lambda request: oracle(request) if request.number else blocked) as server:
        result = run(server, tmp_path, model=model, price={"input": 0, "output": 1000})
    assert overall(result)["invalid"] == 1
    assert result.json()["runs"][0]["usage"]["cost_usd"] == pytest.approx(9 * 0.01)
