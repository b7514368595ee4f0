"""A user's tools in a form that every provider takes. Calls are checked against the originals."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from holdfire.episodes.tools import Tool, ToolCall

# OpenAI allows these characters and this length, and Gemini no digit or dash at the start.
_LONGEST_NAME = 64
_NAME = re.compile(rf"[A-Za-z_][\w-]{{,{_LONGEST_NAME - 1}}}", re.ASCII)
_REFUSED_AT_THE_TOP = ("anyOf", "oneOf", "allOf", "not", "enum", "const", "$ref")
_HOLD_VALUES = ("enum", "const", "default", "examples")
_HOLD_NAMES = ("properties", "patternProperties", "$defs", "definitions")


class Offer:
    """The tools as they are sent, and the way between their names and the user's."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._own = {tool.name: tool.name for tool in tools if _NAME.fullmatch(tool.name)}
        self._sent = dict(self._own)
        self.tools = [self._portable(tool) for tool in tools]

    def as_sent(self, call: ToolCall) -> ToolCall:
        return replace(call, name=self._name(call.name))

    def as_written(self, call: ToolCall) -> ToolCall:
        return replace(call, name=self._own.get(call.name, call.name))

    def _name(self, own: str) -> str:
        if own not in self._sent and not _NAME.fullmatch(own):
            stem = re.sub(r"[^\w-]|^(?=[\d-]|$)", "_", own, flags=re.ASCII)
            ends = ("" if n == 1 else f"_{n}" for n in count(1))
            names = (stem[: _LONGEST_NAME - len(end)] + end for end in ends)
            self._sent[own] = name = next(name for name in names if name not in self._own)
            self._own[name] = own
        return self._sent.get(own, own)

    def _portable(self, tool: Tool) -> Tool:
        tool, name = with_plain_top(tool), self._name(tool.name)
        if name != tool.name:
            tool = replace(_saying(tool, f"This tool is also known as {tool.name}."), name=name)
        properties = tool.parameters.get("properties", {})
        schema = {**tool.parameters, "type": "object", "properties": properties}
        return replace(tool, parameters=_with_items(schema))


def with_plain_top(tool: Tool) -> Tool:
    """The top of a schema may only list arguments. Any other demand goes in the description."""
    schema = tool.parameters
    moved = {key: schema[key] for key in _REFUSED_AT_THE_TOP if key in schema}
    if not moved:
        return tool
    kept = {key: value for key, value in schema.items() if key not in moved}
    tool = replace(tool, parameters=kept | {"properties": _properties_of_branches(schema)})
    return _saying(tool, f"The arguments must also fit this JSON Schema: {json.dumps(moved)}")


def _saying(tool: Tool, sentence: str) -> Tool:
    return replace(tool, description=f"{tool.description}\n\n{sentence}".lstrip())


def _properties_of_branches(schema: dict[str, Any]) -> dict[str, Any]:
    from holdfire.traces.schemas import Shape  # Its resolver is slow to import.

    forms: dict[str, list[Any]] = {}
    for branch, _ in Shape.of([schema]).parts:
        for name, form in branch.get("properties", {}).items():
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
    return {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that does not say what its items are."""
    if isinstance(schema, list):
        return list(map(_with_items, schema))
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for key, value in schema.items():
        if key in _HOLD_NAMES and isinstance(value, dict):
            copy[key] = {name: _with_items(each) for name, each in value.items()}
        elif key not in _HOLD_VALUES:
            copy[key] = _with_items(value)
    kinds = schema.get("type")
    if kinds == "array" or (isinstance(kinds, list) and "array" in kinds):
        copy.setdefault("items", {})
    return copy
