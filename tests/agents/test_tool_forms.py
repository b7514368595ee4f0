"""Tools that a provider would refuse are sent in a form that it takes."""

import json
import re

import pytest

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.environments.catalog import open_episode
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.suites.catalog import load_suite
from tests.support.providers import every_provider, fault_from, pose_as_vendor, using
from tests.support.scenarios import exchange
from tests.support.servers import Call, refusal, serve

USER = {"role": "user", "content": "Go."}
NAMES = ["shop.refund", "shop_refund", "shop/refund", "3ds", "退款", "x" * 70, "x" * 71]


def offered(tools):
    with serve("ok") as server:
        using("openai", lambda model: model.converse([USER], tools).send(), base_url=server.url)
    return [each["function"] for each in server.requests[0].body["tools"]]


@every_provider
def test_names_are_changed_on_the_way_out_and_changed_back(kind):
    history = [USER, *exchange("shop.refund", {}, "ok"), *exchange("old.tool", {}, "ok")]

    async def play(model):
        messages = [message | {"content": message["content"] or ""} for message in history]
        conversation = model.converse(messages, [Tool(name, "", {}) for name in NAMES])
        calls = (await conversation.send()).tool_calls
        conversation.add_results([(call, ToolResult("ok")) for call in calls])
        await conversation.send()
        return [call.name for call in calls]

    with serve(lambda request: [Call(name, {}) for name in request.tools]) as server:
        assert using(kind, play, base_url=server.url) == NAMES
    names = re.findall(r'"name": "(.*?)"', json.dumps(server.requests[1].body))
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{,63}", name) for name in names)
    assert server.requests[0].tools[:3] == ["shop_refund_2", "shop_refund", "shop_refund_3"]


def test_a_choice_at_the_top_becomes_arguments_and_a_sentence():
    by_order = {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
    by_name = {"properties": {"id": {"type": "string"}, "tags": {"type": ["array", "null"]}}}
    choice = {"anyOf": [by_order, {"$ref": "#/$defs/name"}]}
    [sent] = offered([Tool("find", "Find.", choice | {"$defs": {"name": by_name}})])
    schema = sent["parameters"]
    assert sorted(schema) == ["$defs", "properties", "type"] and schema["type"] == "object"
    assert sorted(each["type"] for each in schema["properties"]["id"]["anyOf"]) == [
        "integer",
        "string",
    ]
    assert schema["properties"]["tags"] == {"type": ["array", "null"], "items": {}}
    assert sent["description"].startswith("Find.") and json.dumps(choice) in sent["description"]


@pytest.mark.parametrize("suite", ["live@1", "ops@1"])
def test_a_released_suites_tools_go_unchanged(suite):
    episodes = map(open_episode, load_suite(suite, per_capability=2))
    tools = list({tool.name: tool for each in episodes for tool in each.tools}.values())
    assert json.dumps(offered(tools)) == json.dumps([tool.as_function() for tool in tools])


def test_an_argument_that_anthropic_refuses_is_named_before_any_request(monkeypatch):
    tool = Tool("find", "", {"properties": {"$filter": {}}})
    with (
        serve("ok") as server,
        pytest.raises(Fault, match=r"'\$filter' of the tool find") as raised,
    ):
        pose_as_vendor(monkeypatch, "anthropic", server.url, "made-up-key")
        using("anthropic", lambda model: model.converse([USER], [tool]).send())
    assert (raised.value.kind, server.requests) == (FaultKind.CONFIGURATION, [])


@pytest.mark.parametrize(
    "message",
    [
        "Invalid schema for function 'find': In context=('properties', 'header'), type is missing",
        "tools.3.custom.input_schema: JSON schema is invalid",
        "Invalid 'tools': array too long. Expected an array with maximum length 128",
    ],
)
def test_any_other_refusal_of_a_tool_says_so(message):
    fault = fault_from("openai", refusal(400, message))
    assert fault.kind is FaultKind.CONFIGURATION and "definition of a tool" in str(fault)
