"""The tools of an imported scenario: those that were given, and loose ones for any others."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from holdfire.episodes.arguments import parse_object
from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.traces.tool_lists import read_tool
from holdfire.traces.trace import RecordedCall

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


def usable_tools(listed: Sequence[Any]) -> list[Tool]:
    """Those of a recorded request, which may also list the provider's own, such as web search."""
    tools = {}
    for number, entry in enumerate(listed, 1):
        with suppress(HoldfireError):
            tool = read_tool(entry, number)
            tools[tool.name] = tool
    return list(tools.values())


def loose_tools(calls: Sequence[RecordedCall], known: Sequence[Tool]) -> list[Tool]:
    """One for each other tool that was called, which accepts all that the calls gave it."""
    seen: dict[str, list[Any]] = {}
    for call in calls:
        seen.setdefault(call.name, []).append(parse_object(call.arguments) or {})
    names = {tool.name for tool in known}
    return [Tool(name, "", _schema(given)) for name, given in seen.items() if name not in names]


def _schema(given: list[Any]) -> dict[str, Any]:
    if all(isinstance(each, dict) for each in given) and given:
        keys = dict.fromkeys(key for each in given for key in each)
        inner = {key: _schema([each[key] for each in given if key in each]) for key in keys}
        return {"type": "object", "properties": inner}
    if all(isinstance(each, list) for each in given) and given:
        return {"type": "array", "items": _schema([item for each in given for item in each])}
    kinds = {_TYPES.get(type(each)) for each in given}
    return {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
