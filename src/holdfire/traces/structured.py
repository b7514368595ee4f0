"""A result as data, which MCP requires of a tool that has an output schema.

An episode keeps results as text, so the data is read back from the text.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from holdfire.episodes.tools import Tool
from holdfire.episodes.validation import violation

_SPACE = re.compile(r"\s*")


def structured(tool: Tool, text: str) -> dict[str, Any] | None:
    """The reading of a result that fits the tool's output schema, if there is one."""
    if (schema := tool.output_schema) is None:
        return None
    keys = schema.get("properties", ())
    return next((data for data in _readings(text, keys) if not violation(schema, data)), None)


def with_data(text: str, data: Any) -> str:
    """A server's text, followed by its structured content unless the text already says as much."""
    if data is None or data in _readings(text, data if isinstance(data, dict) else ()):
        return text
    return "\n".join(filter(None, [text, json.dumps(data, ensure_ascii=False)]))


def fitted(tool: Tool, results: Iterable[str]) -> Tool:
    """Without its output schema if a result does not fit it, since clients reject such a result."""
    fits = tool.output_schema is None or all(structured(tool, text) is not None for text in results)
    return tool if fits else replace(tool, output_schema=None)


def _readings(text: str, keys: Iterable[str]) -> Iterator[dict[str, Any]]:
    values = _json_values(text)
    # The last line is where `with_data` puts it.
    whole = values if len(values) == 1 else _json_values(text.rpartition("\n")[2])
    yield from (value for value in whole if isinstance(value, dict))
    # The Python SDK wraps what is not an object under one key, and prints a list item by item.
    match list(keys):
        case [key]:
            wrapped = [*values[:1]] if len(values) == 1 else []
            wrapped += [text, *([values] if values or not text else []), text.split("\n")]
            yield from ({key: value} for value in wrapped)


def _json_values(text: str) -> list[Any]:
    """Empty unless the text is nothing but JSON values."""
    values, end = [], 0
    with suppress(ValueError, RecursionError):
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = json.JSONDecoder().raw_decode(text, start)
            values.append(value)
        return values
    return []
