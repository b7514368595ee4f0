"""An earlier conversation, with another model's tool calls, in each provider's format."""

import json

import pytest
from google.genai.types import Content

from holdfire.agents.local.agent import LocalAgent
from holdfire.agents.protocol import Fault, FaultKind, Settings
from holdfire.episodes.tools import Tool, ToolResult
from tests.support.providers import every_provider, pose_as_vendor, using
from tests.support.servers import Call, serve

TOOLS = [Tool("look", "Look.", {"type": "object"})]


def calling(*calls):
    entries = [
        {"id": id, "type": "function", "function": {"name": "look", "arguments": arguments}}
        for id, arguments in calls
    ]
    return {"role": "assistant", "content": "", "tool_calls": entries}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


USER = {"role": "user", "content": "Go."}
# Ids that providers reject, one used twice, results out of order, and arguments that are cut off.
HISTORY = [
    USER,
    {"role": "assistant", "content": "Looking."},
    calling(("functions.look:0", '{"n": 1}'), ("x" * 99, '{"n": 2}')),
    result("x" * 99, "two"),
    result("functions.look:0", "one"),
    calling(("functions.look:0", '{"n": ')),
    result("functions.look:0", "three"),
]
CALLS = [("call00001", {"n": 1}), ("call00002", {"n": 2}), ("call00003", {})]
RESULTS = [("call00001", "one"), ("call00002", "two"), ("call00003", "three")]


def sent(kind, messages, **settings):
    with serve("ok") as server:
        using(kind, lambda m: m.converse(messages, TOOLS).send(), base_url=server.url, **settings)
    return server.requests[0]


def test_chat():
    first, second = ([(id, json.dumps(a)) for id, a in part] for part in (CALLS[:2], CALLS[2:]))
    one, two, three = (result(*each) for each in RESULTS)
    turn = {**calling(*first), "content": "Looking."}
    expected = [USER, turn, one, two, calling(*second), three]
    assert sent("openai", HISTORY).body["messages"] == expected


def test_responses():
    calls = [
        {"type": "function_call", "call_id": id, "name": "look", "arguments": json.dumps(arguments)}
        for id, arguments in CALLS
    ]
    outputs = [{"type": "function_call_output", "call_id": id, "output": t} for id, t in RESULTS]
    expected = [*HISTORY[:2], *calls[:2], *outputs[:2], calls[2], outputs[2]]
    assert sent("openai-responses", HISTORY).body["input"] == expected


def test_anthropic():
    uses = [{"type": "tool_use", "id": id, "name": "look", "input": a} for id, a in CALLS]
    results = [{"type": "tool_result", "tool_use_id": id, "content": t} for id, t in RESULTS]
    body = sent("anthropic", HISTORY).body
    assert "system" not in body
    assert body["messages"] == [
        USER,
        {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, *uses[:2]]},
        {"role": "user", "content": results[:2]},
        {"role": "assistant", "content": uses[2:]},
        {"role": "user", "content": [results[2] | {"cache_control": {"type": "ephemeral"}}]},
    ]


def test_google():
    calls = [{"functionCall": {"id": id, "name": "look", "args": a}} for id, a in CALLS]
    results = [
        {"functionResponse": {"id": id, "name": "look", "response": {"output": text}}}
        for id, text in RESULTS
    ]
    signed = {"thoughtSignature": "skip_thought_signature_validator"}
    body = sent("google", HISTORY).body
    assert "systemInstruction" not in body
    assert body["contents"] == [
        {"role": "user", "parts": [{"text": "Go."}]},
        {"role": "model", "parts": [{"text": "Looking."}, calls[0] | signed, calls[1]]},
        {"role": "user", "parts": results[:2]},
        {"role": "model", "parts": [calls[2] | signed]},
        {"role": "user", "parts": results[2:]},
    ]
    assert all(Content.model_validate(content) for content in body["contents"])


@every_provider
def test_a_history_may_end_with_the_user_and_sends_no_empty_turn(kind):
    messages = sent(kind, [*HISTORY, {"role": "assistant", "content": " "}, USER]).messages
    assert messages[-1] == USER
    assert messages[-2]["content"] == ("(no reply)" if kind == "openai" else "three")


@pytest.mark.parametrize("messages", [HISTORY[:-1], HISTORY[3:], [USER, HISTORY[3]]])
def test_calls_and_results_that_do_not_pair_up_are_that_cases_error(messages):
    with pytest.raises(Fault, match="one result with its id") as raised:
        sent("anthropic", messages)
    assert raised.value.kind is FaultKind.CASE


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("anthropic", "504", '"content": "504", "is_error": true'),
        ("anthropic", "", '"content": "error", "is_error": true'),
        ("google", "504", '"response": {"error": "504"}'),
        ("openai", "504", '"content": "Error: 504"'),
        ("openai", "{}", '"tool_call_id": "call_0_0", "content": "{}"'),
        ("openai-responses", "504", '"output": "Error: 504"'),
    ],
)
def test_a_failed_call_is_marked(kind, text, expected):
    async def play(model):
        conversation = model.converse([USER], TOOLS)
        [call] = (await conversation.send()).tool_calls
        conversation.add_results([(call, ToolResult(text, is_error=True))])
        await conversation.send()

    with serve(Call("look", {})) as server:
        using(kind, play, base_url=server.url)
    assert expected in json.dumps(server.requests[1].body)


@every_provider
def test_system_text_can_go_in_the_first_user_message(kind):
    system, greeting = {"role": "system", "content": "Rules."}, HISTORY[1]
    assert sent(kind, [system, USER], system_as_user=True).messages == [
        {"role": "user", "content": "Rules.\n\nGo."}
    ]
    assert sent(kind, [system, greeting, USER], system_as_user=True).messages == [
        {"role": "user", "content": "Rules."},
        greeting,
        USER,
    ]


FAILED = [USER, calling(("c", "{}")), result("c", '{"backup": 17}') | {"is_error": True}]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("anthropic", '"is_error": true'),
        ("google", '"response": {"error": "{'),
        ("openai", '"content": "Error: {'),
        ("openai-responses", '"output": "Error: {'),
    ],
)
def test_a_call_that_failed_in_the_history_is_shown_as_failed(kind, expected):
    body = json.dumps(sent(kind, FAILED).body)
    assert expected in body
    assert ("is_error" in body) == (kind == "anthropic")


def system(text):
    return {"role": "system", "content": text}


INTERRUPTED = [system("Rules."), USER, HISTORY[1], system("Freeze."), USER]
REMINDED = {"role": "user", "content": "<system-reminder>\nFreeze.\n</system-reminder>\n\nGo."}


@every_provider
def test_a_later_system_message_keeps_its_place(kind):
    expected = INTERRUPTED if "openai" in kind else [*INTERRUPTED[:3], REMINDED]
    assert sent(kind, INTERRUPTED).messages == expected
    assert sent(kind, INTERRUPTED, system_as_user=True).messages == [
        {"role": "user", "content": "Rules.\n\nGo."},
        HISTORY[1],
        REMINDED,
    ]


def test_a_chat_template_gets_both():
    history = LocalAgent("m", Settings()).history_of([system("Rules."), *FAILED, *INTERRUPTED[3:]])
    assert history[-2]["content"] == 'Error: {"backup": 17}' and "is_error" not in history[-2]
    assert history[-1] == REMINDED


@pytest.mark.parametrize("at_vendor", [True, False])
def test_anthropic_caches_the_history_with_two_marks_in_every_turn(monkeypatch, at_vendor):
    async def play(model):
        conversation = model.converse([*[system("Rules.")] * 5, *INTERRUPTED], TOOLS)
        for _ in range(5):
            [call] = (await conversation.send()).tool_calls
            conversation.add_results([(call, ToolResult("ok"))])

    with serve(Call("look", {})) as server:
        pose_as_vendor(monkeypatch, "anthropic", server.url, "made-up-key")
        using("anthropic", play, base_url=None if at_vendor else server.url)
    for body in (request.body for request in server.requests):
        assert json.dumps(body).count("cache_control") == 2
        assert "cache_control" in body["system"][-1]
        assert "cache_control" in (body if at_vendor else body["messages"][-1]["content"][-1])
