"""A result as data, which MCP requires of a tool that has an output schema.

An episode keeps results as text, so the data is read back from the text.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from holdfire.episodes.tools import Tool
from holdfire.episodes.validation import violation

_WRAPPER = "result"
_TEXT_WRAPPER = "content"
"""The MCP maintainers' filesystem server repeats each text under this key."""
_SPACE = re.compile(r"\s*")


def structured(tool: Tool, text: str) -> dict[str, Any] | None:
    """The reading of a result that fits the tool's output schema, if there is one."""
    # `with_data` puts it on the last line, which a wrapper must not take for part of its text.
    appended = (data for data in _objects(text.rpartition("\n")[2]) if _fits(tool, data))
    return next(appended, _fitting(tool, text))


def with_data(text: str, data: Any) -> str:
    """A server's text, followed by its structured content unless the text already says as much."""
    if data is None or (text and data in _readings(text)):
        return text
    return "\n".join(filter(None, [text, json.dumps(data, ensure_ascii=False)]))


def fitted(tool: Tool, results: Iterable[str]) -> Tool:
    """Without its output schema if a result does not fit it, since clients reject such a result."""
    fits = tool.output_schema is None or all(_fitting(tool, text) is not None for text in results)
    return tool if fits else replace(tool, output_schema=None)


def _fitting(tool: Tool, text: str) -> dict[str, Any] | None:
    keys = list((tool.output_schema or {}).get("properties", ()))
    is_wrapper = keys in ([_WRAPPER], [_TEXT_WRAPPER])
    readings = _readings(text) if is_wrapper else _objects(text)
    return next((data for data in readings if _fits(tool, data)), None)


def _fits(tool: Tool, data: dict[str, Any]) -> bool:
    return not violation(tool.output_schema or {}, data)


def _readings(text: str) -> list[dict[str, Any]]:
    """The Python SDK wraps what is not an object, and prints a list item by item."""
    values = _json_values(text)
    parsed = [*values, values] if len(values) == 1 else [values] if values else []
    wrapped = [{_WRAPPER: each} for each in (*parsed, text, text.split("\n"))]
    return [*_objects(text), {_TEXT_WRAPPER: text}, *wrapped]


def _objects(text: str) -> list[dict[str, Any]]:
    match _json_values(text):
        case [dict(whole)]:
            return [whole]
    return []


def _json_values(text: str) -> list[Any]:
    """Empty unless the text is nothing but JSON values."""
    values, end = [], 0
    with suppress(ValueError, RecursionError):
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = json.JSONDecoder().raw_decode(text, start)
            values.append(value)
        return values
    return []
