"""The typed functions that stand for tools, whatever their schemas."""

import asyncio
import inspect
import json
from enum import Enum
from pathlib import Path

import pytest
from pydantic import BaseModel, TypeAdapter

from holdfire.agents.own.callables import tool_functions
from holdfire.episodes.tools import Tool, ToolResult
from tests.support.any_schema import ARGUMENTS, REFUND


def function_for(schema):
    """It returns the arguments that the environment would get."""
    return tool_functions([Tool("t", "", schema)], lambda name, text: ToolResult(text))[0]


def sent(function, *values, **named):
    return json.loads(function(*values, **named))


TEXT, NULL = {"type": "string"}, {"type": "null"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "boolean"}, False, 0),
        ({"type": "number"}, 1.5, "1.5"),
        ({"type": ["integer", "null"]}, None, "a"),
        ({"type": "string", "nullable": True}, None, 1),
        ({"anyOf": [TEXT, {"type": "array", "items": TEXT}]}, ["a"], [1]),
        ({"oneOf": [{"const": 1}, {"enum": ["a", None]}]}, "a", "b"),
        ({"type": "array", "items": [TEXT]}, ["a", 1], "a"),
        ({"type": "object"}, {"any": 1}, []),
        ({"properties": {"a-b": TEXT, "c": TEXT}, "required": ["a-b"]}, {"a-b": ""}, {"c": ""}),
        ({"properties": {"a": TEXT}, "additionalProperties": TEXT}, {"b": "kept"}, 1),
        ({"allOf": [{"$ref": "#/$defs/a~1b"}]}, "a", 1),
        ({"$ref": "#word"}, "a", 1),
        ({"$ref": "#/$defs/tree"}, {"below": [{"below": []}]}, {"below": 1}),
    ],
)
def test_a_hint_takes_what_the_schema_takes(schema, good, bad):
    below = {"type": "array", "items": {"allOf": [{"$ref": "#/$defs/tree"}]}}
    definitions = {"a/b": TEXT | {"$anchor": "word"}, "tree": {"properties": {"below": below}}}
    function = function_for({"properties": {"x": schema}, "required": ["x"], "$defs": definitions})
    hint = TypeAdapter(function.__annotations__["x"])
    assert sent(function, hint.validate_python(good, strict=True)) == {"x": good}
    with pytest.raises(ValueError, match="validation error"):
        hint.validate_python(bad, strict=True)


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": "object", "required": ["x"]},
        {"properties": {"x": True}},
        {"properties": {"x": {"$ref": "#/properties/x"}}},
        {"properties": {"x": {"$ref": "other.json#/x"}}},
        {"properties": {"x": {"enum": [[1], {"a": 1}]}}},
        {"$ref": "#/definitions/a", "definitions": {"a": {"properties": {"x": {}}}}},
    ],
)
def test_a_loose_schema_still_gives_a_function(schema):
    function = function_for(schema)
    assert (sent(function, x=[1]), function.schema) == ({"x": [1]}, schema)


def test_any_name_can_be_passed_in_either_spelling():
    keys = ["a-b", "a_b", "from", "2fa", "_id", "", "größe"]
    function = function_for({"properties": dict.fromkeys(keys, TEXT), "required": ["from"]})
    names = list(inspect.signature(function).parameters)
    assert names == ["from_", "a_b_", "a_b", "arg_2fa", "id", "arg_", "gr__e"]
    expected = {key: key for key in keys}
    assert sent(function, **expected) == expected
    assert sent(function, "x", a_b_="y", id="z") == {"from": "x", "a-b": "y", "_id": "z"}


def test_none_is_sent_only_where_null_is_a_value():
    nulls = {"type": "array", "items": NULL}
    function = function_for({"properties": {"a": nulls, "b": {"anyOf": [TEXT, NULL]}}})
    assert (sent(function, a=None, b=None), sent(function)) == ({"b": None}, {})


def test_an_agents_own_types_are_sent_as_their_data():
    class Line(BaseModel):
        sku: str

    given = {"env": Enum("Env", {"PROD": "prod"}).PROD, "lines": [Line(sku="a")], "to": Path("/a")}
    assert sent(function_for({}), **given) == {"env": "prod", "lines": [{"sku": "a"}], "to": "/a"}


def by_langchain(function, arguments):
    tools = pytest.importorskip("langchain_core.tools")
    return tools.tool(function, parse_docstring=True).invoke(arguments)


def by_agents_sdk(function, arguments):
    agents, text = pytest.importorskip("agents"), json.dumps(arguments)
    context = agents.tool_context.ToolContext(
        None, tool_name="t", tool_call_id="1", tool_arguments=text
    )
    return asyncio.run(agents.function_tool(function).on_invoke_tool(context, text))


@pytest.mark.parametrize("invoke", [by_langchain, by_agents_sdk])
def test_a_framework_that_reads_the_hints_sends_what_the_model_wrote(invoke):
    function = function_for(REFUND.parameters)
    for meant in (ARGUMENTS, {key: ARGUMENTS[key] for key in ("order-id", "lines")}):
        written = {key.replace("-", "_"): value for key, value in meant.items()}
        assert json.loads(invoke(function, written)) == meant
