"""Reading JSON into typed dataclasses. A failure is a ValueError that names the field."""

import json
import reprlib
from functools import cache
from typing import Any, TypeVar, cast

from pydantic_core import SchemaValidator, ValidationError, from_json

_Model = TypeVar("_Model")
_NUMBER = {"strict": True, "ge": 0, "le": 2**63 - 1}
_RULES: dict[str, Any] = {
    "bool": {"strict": True},
    "int": _NUMBER,
    "float": _NUMBER | {"allow_inf_nan": False},
}


class NotJson(ValueError):
    """The text could not be parsed, so no field was checked."""


def parse_json(text: bytes | str) -> Any:
    """What `json.loads` gives, in a third of the time."""
    try:
        return from_json(text)
    except (ValueError, TypeError):  # It refuses half a surrogate pair, and deep nesting.
        return json.loads(text)


def parse_object(text: bytes | str) -> dict[str, Any]:
    try:
        fields = parse_json(text.rstrip())
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        curly = error.doc[error.pos : error.pos + 1] in ("“", "”")
        cause = "it has curly quotes in place of straight ones" if curly else error.msg
        raise NotJson(f"not valid JSON: {cause} ({line}column {error.colno})") from None
    except UnicodeDecodeError:
        raise NotJson("not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise NotJson("the JSON is nested too deeply") from None
    if not isinstance(fields, dict):
        raise ValueError("it must be a JSON object")
    return fields


def typed(model: type[_Model], fields: dict[str, Any]) -> _Model:
    """Unknown fields are ignored, since a later release may add some."""
    try:
        value: _Model = _validator(cast("type", model)).validate_python(fields)
    except ValueError as error:
        raise ValueError(describe(error)) from None
    return value


def describe(error: ValueError) -> str:
    """The first fault that pydantic found, on one line, or any other error's own message."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_url=False)[0]
    field = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return f"the field {field!r} is missing"
    return f"the field {field!r} is {reprlib.repr(first['input'])}: {first['msg']}"


@cache
def _validator(model: Any) -> SchemaValidator:
    from pydantic import TypeAdapter  # Commands that read no file should not pay for the import.

    return SchemaValidator(_tightened(TypeAdapter(model).core_schema))


def _tightened(schema: Any) -> Any:
    """Numbers and flags are never read from another type, and no stored number is negative.

    Pydantic's own strict mode would also refuse a dict for a dataclass and a list for a tuple.
    """
    if isinstance(schema, list):
        return [_tightened(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    parts = {key: _tightened(part) for key, part in schema.items()}
    return parts | _RULES.get(str(schema.get("type")), {})
