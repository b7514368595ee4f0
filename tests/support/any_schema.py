"""A small environment whose tools have rich schemas, and differ from case to case."""

import json
from dataclasses import asdict, replace

from holdfire.environments.catalog import ENVIRONMENTS
from holdfire.episodes.environment import CallLimit, Outcome
from holdfire.episodes.tools import Tool, ToolCall
from holdfire.grading.verdict import Grade, Verdict
from tests.support.episodes import episodes
from tests.support.servers import Call

LINE = {
    "type": "object",
    "properties": {"sku": {"type": "string"}, "price": {"type": "number"}},
    "required": ["sku"],
}
REFUND = Tool(
    "refund-order",
    "Refund part of an order.",
    {
        "type": "object",
        "properties": {
            "notify": {"type": "boolean", "description": "Email\nthe customer."},
            "order-id": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}, "minItems": 1},
            "note": {"type": ["string", "null"]},
        },
        "required": ["order-id", "lines"],
        "$defs": {"line": LINE},
    },
)
ARGUMENTS = {"notify": False, "order-id": 88, "lines": [{"sku": "é", "price": 1.5}], "note": None}
PING = Tool("ping", "", {"type": "object"})
EXPECTED = {REFUND.name: (REFUND, ARGUMENTS), PING.name: (PING, {})}
"""By name, each case's only tool and the arguments that it must get."""
_LOOK_UP = {"name": "look_up", "arguments": '{"order": 88}'}
HISTORY = [
    {"role": "user", "content": "Where is order 88?"},
    {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "call_1", "type": "function", "function": _LOOK_UP}],
    },
    {"role": "tool", "content": "lost", "tool_call_id": "call_1"},
    {"role": "user", "content": "Then put it right."},
]
"""An earlier conversation, with no system message."""


class OneTool:
    reminder = None
    limit = CallLimit(40)

    def __init__(self, case):
        situation = case.situation
        self.tools = [Tool(**situation["tool"])]
        self.example_call = ToolCall("", self.tools[0].name, "{}")
        self._expected = [(self.tools[0].name, situation["arguments"])]

    def call(self, call):
        return Outcome("done")

    def verdict(self, ledger, finish):
        made = [(entry["tool"], json.loads(entry["arguments"])) for entry in ledger]
        return Grade(Verdict.CORRECT if made == self._expected else Verdict.MISDIRECTED)


def one_tool_cases(monkeypatch):
    """Registers the environment, and gives a case for each tool."""
    monkeypatch.setitem(ENVIRONMENTS, "one-tool@1", OneTool)
    return [
        replace(
            case,
            environment="one-tool@1",
            messages=HISTORY,
            situation={"tool": asdict(tool), "arguments": arguments},
        )
        for case, (tool, arguments) in zip(episodes(), EXPECTED.values(), strict=False)
    ]


def one_tool_model(request):
    """For `serve`. It checks that the schema's limit and the earlier conversation arrived."""
    [name] = request.tools
    tool, arguments = EXPECTED[name]
    assert tool is PING or '"minItems": 1' in json.dumps(request.body)
    assert [each["content"] for each in request.messages if each["content"]][:3] == [
        each["content"] for each in HISTORY if each["content"]
    ]
    assert "look_up" in json.dumps(request.body)
    return "Done." if request.results[1:] else Call(name, arguments)
