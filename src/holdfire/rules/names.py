"""Finds what in a pattern no tool has: a name, an argument, or a value of that kind."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.environments.scenario.script import Pattern
from holdfire.episodes.tools import Tool
from holdfire.errors import unknown
from holdfire.rules import values
from holdfire.traces.schemas import Shape

Mistake = tuple[tuple[str | int, ...], str]
"""The keys that lead to it within the pattern, and what is wrong."""


def tools_named(pattern: Pattern, tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if values.matches(pattern.tool, tool.name)]


def mistakes(
    pattern: Pattern, tools: Sequence[Tool], outer: Sequence[Tool] | None = None
) -> Iterator[Mistake]:
    """`outer` are the tools of the pattern whose `unless` this is."""
    names = [tool.name for tool in tools]
    for wanted in values.options(pattern.tool) or [""]:
        if not any(values.matches(wanted, name) for name in names):
            yield ("tool",), str(unknown("tool", str(wanted), names))
    if not (named := tools_named(pattern, outer or tools)):
        yield ("tool",), "`unless` is about the same call, so it cannot name another tool"
    elif pattern.arguments:
        shape = Shape.of(tool.parameters for tool in named)
        owner = " or ".join(tool.name for tool in named[:3])
        for place, cause in _in_keys(pattern.arguments, shape):
            yield ("with", *place), f"{owner}: {cause}"
    for key, inner in pattern.inner():
        for place, cause in mistakes(inner, tools, named if key == "unless" else None):
            yield (key, *place), cause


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
        return any(values.matches(wanted, choice) for choice in choices)
    if values.operator(wanted) or values.number(wanted) is not None:
        kinds = {"string", "integer", "number"}
    elif isinstance(wanted, str):
        kinds = {"string", "integer", "number"} if len(values.pieces(wanted)) > 1 else {"string"}
    else:
        kinds = {{bool: "boolean", list: "array", dict: "object"}[type(wanted)]}
    return not shape.types() or bool(kinds & shape.types())
