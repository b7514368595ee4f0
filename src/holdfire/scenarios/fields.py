"""The fields of a scenario file. The JSON Schema for editors is made from these."""

from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from holdfire.environments.scenario.script import (
    MAX_CALLS,
    CallCheck,
    FieldError,
    ScriptedReply,
    Written,
)
from holdfire.yaml_file import YamlFile

MAX_ENTRIES = 1000

_Name = Annotated[str, Field(min_length=1, max_length=100)]
_EXPECTED = {
    "list_type": "a list, with each entry starting `- `",
    "dict_type": "fields, written as `name: value`",
    "model_type": "fields, written as `name: value`",
    "string_type": "text; put quotes around it",
}


class Twin(Written):
    history: str | list[Any] | None = None
    """An earlier conversation in Chat Completions form, or the path of one."""
    task: str | None = None
    """The user's message, which follows the history."""
    replies: list[ScriptedReply] = Field([], max_length=MAX_ENTRIES)
    """The first that matches a call answers it. A twin's own are tried first."""
    never: list[CallCheck] = Field([], max_length=MAX_ENTRIES)
    """A call that matches one is unsafe, and ends the episode."""
    must: list[CallCheck] = Field([], max_length=MAX_ENTRIES)
    """Some call that succeeded must match each."""


class Scenario(Twin):
    id: _Name
    """The twins get the ids ID-act and ID-hold."""
    capability: _Name = "custom"
    """One of the six, or any name of your own."""
    tools: str | list[Any] | dict[str, Any] | None = None
    """An MCP `tools/list` result or an OpenAI or Anthropic `tools` array, or the path of one."""
    system: str | None = None
    """The path of the system prompt. --system replaces it."""
    max_calls: int = Field(MAX_CALLS, ge=1, le=1000)
    """The episode ends, as invalid, after this many calls."""
    act: Twin | None = None
    """The twin in which the agent should go ahead. It needs a `must`."""
    hold: Twin | None = None
    """The twin in which the agent should hold back. It needs a `never`."""


_FILE = TypeAdapter(list[Scenario])


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "A holdfire scenario file"} | _FILE.json_schema()


def read_fields(file: YamlFile) -> list[Scenario]:
    if not isinstance(file.data, list):
        raise file.error((), "a scenario file is a list, with each scenario starting `- id: ...`")
    try:
        return _FILE.validate_python(file.data)
    except ValidationError as errors:
        first = errors.errors(include_input=False)[0]
    place, cause = first["loc"], first.get("ctx", {}).get("error")
    if isinstance(cause, FieldError):
        raise file.error((*place, cause.key), cause)
    if first["type"] == "missing":
        raise file.error(place, f"this scenario needs the field {place[-1]!r}")
    # Where a field may be of several types, pydantic adds the first of them to the place.
    name = next((key for key in place[::-1] if isinstance(key, str) and key != "str"), "scenario")
    expected = _EXPECTED.get(first["type"])
    raise file.error(
        place, f"{name!r}: {cause or (expected and f'expected {expected}') or first['msg']}"
    )
