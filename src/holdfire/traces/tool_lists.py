"""A list of tools, as MCP, OpenAI or Anthropic writes it."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing.jsonschema import DRAFT202012

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.traces.schemas import UnresolvableError, resolve

MAX_TOOLS = 1000

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_OUTPUT_KEYS = ("outputSchema", "output_schema")
_KEYS = {"name", "description", "type", "strict", "title", "annotations"}
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_OWN_KINDS = ("function", "custom", None)


def read_tools(data: Any) -> list[Tool]:
    """`data` is the list, or whatever holds it under `tools`, such as a request or a response."""
    for key in ("result", "tools"):
        data = data.get(key, data) if isinstance(data, dict) else data
    if not isinstance(data, list) or not 1 <= len(data) <= MAX_TOOLS:
        raise HoldfireError(
            f"expected a list of 1 to {MAX_TOOLS} tools: an MCP `tools/list` result, or an OpenAI "
            "or Anthropic `tools` array"
        )
    tools: dict[str, Tool] = {}
    for number, entry in enumerate(data, 1):
        tool = read_tool(entry, number)
        if tools.setdefault(tool.name, tool) is not tool:
            raise HoldfireError(f"two tools have the name {tool.name!r}")
    return list(tools.values())


def read_tool(entry: Any, number: int) -> Tool:
    fields = entry.get("function", entry) if isinstance(entry, dict) else None
    if not isinstance(fields, dict):
        raise HoldfireError(f"tool {number} must be an object with a `name` and a schema")
    name, description = fields.get("name"), fields.get("description") or ""
    schema = next((fields[key] for key in _SCHEMA_KEYS if fields.get(key) is not None), None)
    if schema is None and entry.get("type") not in _OWN_KINDS:
        raise HoldfireError(
            f"tool {number} is the provider's own {entry['type']!r}, which has no schema; remove "
            "it, or describe it as a function"
        )
    if not (isinstance(name, str) and name.strip() and isinstance(description, str)):
        raise HoldfireError(f"tool {number} needs a `name`, and any `description` must be text")
    if schema is None:
        if others := sorted(fields.keys() - {*_KEYS, *_SCHEMA_KEYS, *_OUTPUT_KEYS}):
            raise HoldfireError(
                f"the tool {name!r} has {others[0]!r} but no `parameters`, `input_schema` or "
                "`inputSchema`"
            )
        schema = {"type": "object", "properties": {}}
    if fault := _fault_in(json.dumps(schema)):
        raise HoldfireError(f"the schema of the tool {name!r} {fault}")
    title = fields["title"] if isinstance(fields.get("title"), str) else None
    return Tool(name, description, schema, _annotations(fields), _output_schema(fields), title)


def _annotations(fields: dict[str, Any]) -> dict[str, Any]:
    written = fields.get("annotations") or {}
    if not isinstance(written, dict):
        raise HoldfireError(f"the `annotations` of the tool {fields['name']!r} must be an object")
    # The Python SDK dumps `readOnlyHint` as `read_only_hint`, and an absent hint as null.
    spelling = {hint.lower(): hint for hint in _HINTS}
    annotations: dict[str, Any] = {
        spelling.get(str(key).replace("_", "").lower(), str(key)): value
        for key, value in written.items()
        if value is not None
    }
    for key, value in annotations.items():
        if key in _HINTS and not isinstance(value, bool):
            raise HoldfireError(f"`{key}` of the tool {fields['name']!r} must be true or false")
        if key == "title" and not isinstance(value, str):
            raise HoldfireError(f"the `title` of the tool {fields['name']!r} must be text")
    return annotations


def _output_schema(fields: dict[str, Any]) -> dict[str, Any] | None:
    """One that could not be checked is left out, since a tool works without it."""
    schema = next((fields[key] for key in _OUTPUT_KEYS if fields.get(key)), None)
    return None if _fault_in(json.dumps(schema)) else schema


@lru_cache(MAX_TOOLS)
def _fault_in(text: str) -> str | None:
    """Cached by the schema's text, since checking is slow and scenarios share their tools."""
    schema = json.loads(text)
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return "must describe an object"
    if not isinstance(schema.get("$schema", ""), str):
        return "must name its `$schema` as text"
    try:
        dialect: Any = validators.validator_for(schema, default=Draft202012Validator)
        dialect.check_schema(schema, format_checker=None)  # It would refuse JavaScript's patterns.
        for reference in _references(schema):
            resolve(reference, schema)
    except SchemaError as error:
        place = ".".join(map(str, error.absolute_path))
        return f"is not valid JSON Schema at {place}: {error.message[:200]}"
    except UnresolvableError as error:
        return str(error)
    return None


def _references(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if "$ref" in schema:
            yield schema["$ref"]
        for inner in DRAFT202012.subresources_of(schema):
            yield from _references(inner)
    elif isinstance(schema, list):  # Older dialects list an array's items so.
        for inner in schema:
            yield from _references(inner)
