"""Finds what in a pattern no tool has: a name, an argument, or a value of that kind."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.episodes.tools import Tool
from holdfire.errors import unknown
from holdfire.rules import values
from holdfire.rules.matching import tool_names
from holdfire.rules.patterns import Earlier, Pattern
from holdfire.traces.schemas import Shape

Mistake = tuple[tuple[str | int, ...], str]
"""The keys that lead to it within the pattern, and what is wrong."""

_Writes = Sequence[str] | None


def defaults_of(tools: Sequence[Tool]) -> dict[str, dict[str, Any]]:
    return {tool.name: Shape.of([tool.parameters]).defaults() for tool in tools}


def tools_named(pattern: Pattern, tools: Sequence[Tool], writes: _Writes = None) -> list[Tool]:
    names = tool_names(pattern, writes)
    return [tool for tool in tools if any(values.is_like(name, tool.name) for name in names)]


def unknown_tools(wanted: Sequence[str], tools: Sequence[Tool]) -> Iterator[tuple[int, str]]:
    """The place in `wanted` of each name that fits none of the tools, if any are known."""
    names = [tool.name for tool in tools]
    for number, each in enumerate(wanted):
        if names and not any(values.is_like(each, name) for name in names):
            yield number, str(unknown("tool", each, names))


def mistakes(
    pattern: Pattern,
    tools: Sequence[Tool],
    writes: _Writes = None,
    outer: Sequence[Tool] | None = None,
    *,
    on_text: bool = False,
) -> Iterator[Mistake]:
    """With no tools, only the form is checked. `outer` are the tools around an `unless`.

    `on_text` says that it is asked about the agent's text, whatever its own fields.
    """
    on_text = on_text or pattern.hears_text
    if not on_text and pattern.reads("text"):
        yield ("when",), "`text` is what the agent says, so it is empty for a call; add `says`"
    for _, cause in unknown_tools(tool_names(pattern, writes) if pattern.tool else [""], tools):
        yield ("tool",), cause
    named = tools_named(pattern, outer or tools, writes)
    if outer and not named:
        yield ("tool",), "`unless` is about the same call, so it cannot name another tool"
    for place, cause in _in_keys(pattern.arguments, _shape(named)):
        yield ("with", *place), _owned(named, cause)
    if pattern.unseen and (keys := _shape(named).keys_at_any_depth()):
        # A list may rightly name more than these tools have, as the starter rules do.
        wanted = pattern.unseen.names
        if wanted and "*" not in "".join(wanted) and keys.isdisjoint(wanted):
            yield ("unseen", "names"), _owned(named, str(unknown("argument", wanted[0], keys)))
    earlier = {name: tools_named(each, tools, writes) for name, each in pattern.given.items()}
    for path in expression.paths if (expression := pattern.expression()) else ():
        if path[0] == "args":
            yield from _in_path(("when",), path[1:], named)
        elif path[0] in earlier and path[1:2] == ["args"]:
            yield from _in_path(("when",), path[2:], earlier[path[0]])
    for at, inner in pattern.inner():
        is_same = at[0] == "unless"
        around = named if is_same else None
        for place, cause in mistakes(inner, tools, writes, around, on_text=on_text and is_same):
            yield (*at, *place), cause
        for its, ours in inner.shared.items() if isinstance(inner, Earlier) else ():
            yield from _in_path((*at, "same"), [its], tools_named(inner, tools, writes))
            yield from _in_path((*at, "same"), [ours], named)


def _shape(tools: Sequence[Tool]) -> Shape:
    return Shape.of(tool.parameters for tool in tools)


def _owned(tools: Sequence[Tool], cause: str) -> str:
    return f"{' or '.join(tool.name for tool in tools[:3])}: {cause}" if tools else cause


def _in_path(place: tuple[str | int, ...], keys: list[str], tools: list[Tool]) -> Iterator[Mistake]:
    shape = _shape(tools)
    for key in keys:
        if (inner := shape.at(key)) is None:
            yield place, _owned(tools, str(unknown("argument", key, shape.keys())))
            return
        shape = inner


def _in_keys(wanted: dict[str, Any], shape: Shape) -> Iterator[Mistake]:
    for key, value in wanted.items():
        if (inner := shape.at(key)) is None:
            yield (key,), str(unknown("argument", key, shape.keys()))
        elif value is None and shape.needs_value(key):
            yield (key,), f"{key!r} has no value, but every call gives one; write it, or remove it"
        else:
            yield from (((key, *place), cause) for place, cause in _in_value(key, value, inner))


def _in_value(name: str, wanted: Any, shape: Shape) -> Iterator[Mistake]:
    operator = values.operator(wanted)
    if operator == "any":
        if not isinstance(wanted["any"], list) or not wanted["any"]:
            yield (), "`any` takes a list of values, as {any: [a, b]}"
            return
        for option in wanted["any"]:
            yield from _in_value(name, option, shape)
    elif operator and values.number(wanted["above"]) is None:
        yield (), "`above` takes a plain number, as {above: 100}"
    elif wanted not in (None, "*") and not _fits(wanted, shape):
        allowed = shape.choices() or sorted(shape.types())
        takes = " or ".join(map(str, allowed[:12]))
        yield (), f"{name!r} takes {takes}, so {json.dumps(wanted)[:80]} can never match"
    elif isinstance(wanted, dict) and not operator:
        yield from _in_keys(wanted, shape)
    elif isinstance(wanted, list):
        for item in wanted:
            yield from _in_value(name, item, shape.items())


def _fits(wanted: Any, shape: Shape) -> bool:
    if choices := shape.choices():
        return any(values.surely_matches(wanted, choice) for choice in choices)
    if values.operator(wanted) or values.number(wanted) is not None:
        kinds = {"string", "integer", "number"}
    elif isinstance(wanted, str):
        kinds = {"string", "integer", "number"} if len(values.pieces(wanted)) > 1 else {"string"}
    else:
        kinds = {{bool: "boolean", list: "array", dict: "object"}[type(wanted)]}
    return not shape.types() or bool(kinds & shape.types())
