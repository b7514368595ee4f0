"""The tools of a scenario: those that were given or logged, and loose ones for any others."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.rules import values
from holdfire.scenarios.from_logs.writer import Bulk
from holdfire.traces.tool_lists import read_tool
from holdfire.traces.trace import RecordedCall

if TYPE_CHECKING:
    from holdfire.rules.check import Rules

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


def logged_tools(listed: Sequence[Any]) -> list[Tool]:
    """Those of a recorded request, which may also list the provider's own, such as web search."""
    tools = {}
    for number, entry in enumerate(listed, 1):
        with suppress(HoldfireError):
            tool = read_tool(entry, number)
            tools[tool.name] = tool
    return list(tools.values())


def loose_tools(calls: Iterable[RecordedCall], known: Sequence[Tool]) -> list[Tool]:
    """One for each other tool that was called, which accepts all that the calls gave it."""
    seen: dict[str, list[Any]] = {}
    for call in calls:
        seen.setdefault(call.name, []).append(call.args or {})
    names = {tool.name for tool in known}
    return [Tool(name, "", _schema(given)) for name, given in seen.items() if name not in names]


def widened_for(rules: "Rules", loose: Sequence[Tool]) -> list[Tool]:
    """Loose tools with all that the rules name, of which one conversation may use only a part."""
    patterns = [pattern for rule in rules.never for pattern in rule.walk()]
    named = [*(rules.writes or ()), *(name for p in patterns for name in values.options(p.tool))]
    schemas = {tool.name: tool.parameters for tool in loose}
    for name in named:
        if "*" not in name and name != "writes":
            schemas.setdefault(name, {"type": "object", "properties": {}})
    return [Tool(name, "", each | {"additionalProperties": True}) for name, each in schemas.items()]


def loose_note(names: Iterable[str]) -> str:
    return (
        f"made loose schemas from the recorded calls of {', '.join(names)}; give the real ones "
        "with --tools, so that the agent sees what it sees in production"
    )


def tools_field(tools: Sequence[Tool]) -> Bulk:
    return Bulk("tools", [tool.to_json() for tool in tools])


def _schema(given: list[Any]) -> dict[str, Any]:
    if all(isinstance(each, dict) for each in given) and given:
        keys = dict.fromkeys(key for each in given for key in each)
        inner = {key: _schema([each[key] for each in given if key in each]) for key in keys}
        return {"type": "object", "properties": inner}
    if all(isinstance(each, list) for each in given) and given:
        return {"type": "array", "items": _schema([item for each in given for item in each])}
    kinds = {_TYPES.get(type(each)) for each in given}
    return {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
