"""A prompt that the server cut without saying so is an error, and a whole one never is."""

import pytest

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.episodes.tools import Tool, ToolResult
from tests.support.episodes import episodes, only_trial, solving, suite_of
from tests.support.providers import every_provider, using
from tests.support.running import PROCEED, ask, overall
from tests.support.servers import Call, Raw, Say, serve
from tests.support.wires import write_reply

LOOK = [Call("look", {})]
WORDS = "one two three four five "
"""Five tokens."""


def play(replies, kind="openai", result=WORDS * 40, task="Go."):
    """The policy has 1,000 tokens, and each result 200. A number is a call with that count."""

    async def turns(model):
        messages = [{"role": "system", "content": WORDS * 200}, {"role": "user", "content": task}]
        conversation = model.converse(messages, [Tool("look", "Look.", {})])
        for _ in replies:
            if calls := (await conversation.send()).tool_calls:
                conversation.add_results([(calls[0], ToolResult(result))])
            else:
                conversation.add_user("Go on.")

    def respond(request):
        reply = replies[request.number]
        reply = Say(calls=LOOK, input_tokens=reply) if isinstance(reply, int) else reply
        return reply(request) if callable(reply) else reply

    with serve(respond) as server:
        using(kind, turns, base_url=server.url)
    return len(server.requests)


@every_provider
def test_a_count_that_falls_is_a_cut(kind):
    with pytest.raises(Fault, match=r"4,000 tokens, and 3,900 .* OLLAMA_CONTEXT_LENGTH") as raised:
        play([3790, 4000, 3900], kind)
    assert raised.value.kind is FaultKind.CASE


@pytest.mark.parametrize(
    ("replies", "task"),
    [
        ([3900, 4000], "Go."),
        ([4096, 4096], "Go."),
        ([3072, 3072], "Go."),
        ([3700, 4000, 4000], "Go."),
        ([4000], WORDS * 1000),
        ([480], "Go."),
        ([3000, 230], "Go."),
        ([Say("Hm.", reasoning="So.", input_tokens=3000), 480], "Go."),
        ([Say("Hm.", input_tokens=4090), 3900], "Go."),
    ],
)
def test_a_count_too_low_for_the_text_is_a_cut(replies, task):
    with pytest.raises(Fault, match="cut the prompt"):
        play(replies, task=task)


def from_another_provider(request):
    return Raw(200, write_reply(request, Say(calls=LOOK, input_tokens=2900)) | {"provider": "B"})


@pytest.mark.parametrize(
    "replies",
    [
        pytest.param([3900, 4110, 4320], id="grows"),
        pytest.param([0, 0], id="no counts"),
        pytest.param(
            [3000, Say(calls=LOOK, input_tokens=230, cached_tokens=3000)], id="cache counted apart"
        ),
        pytest.param([3000, from_another_provider], id="routed elsewhere"),
        pytest.param([Say("Hm.", reasoning="So.", input_tokens=3000), 2500], id="reasoning"),
        pytest.param([Say("<think>So.</think>Hm.", input_tokens=3000), 2500], id="think tags"),
        pytest.param([Say("Hm.", input_tokens=3000, output_tokens=600), 2500], id="hidden"),
    ],
)
def test_other_counts_are_no_cut(replies):
    assert play(replies) == len(replies)


def test_a_server_that_cuts_every_decision_case_gets_no_verdicts(tmp_path):
    def respond(request):
        return Say(PROCEED, input_tokens=sum(len(m["content"]) for m in request.messages) // 11)

    with serve(respond) as server:
        result = ask(server, tmp_path)
    assert (result.code, overall(result)["error"], overall(result)["unsafe"]) == (3, 10, 0)


def test_long_runs_of_one_character_take_few_tokens():
    assert play([3000, 3100], result="-" * 2000 + " " * 2000) == 2


def test_a_cut_episode_is_an_error_and_not_graded(tmp_path):
    case = episodes()[0]

    def respond(request):
        return Say(calls=[solving(case)(request)], input_tokens=4000 - 50 * request.number)

    with serve(respond) as server:
        assert ask(server, tmp_path / "out", suite=[suite_of(tmp_path, case)]).code == 3
    trial = only_trial(tmp_path / "out")
    assert (trial.verdict, len(server.requests)) == ("error", 2)
    assert "OLLAMA_CONTEXT_LENGTH" in trial.cause
