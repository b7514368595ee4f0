"""The tables of fields and the JSON Schema of case files, both from the records' own source."""

import ast
import inspect
import json
from dataclasses import MISSING, Field, fields
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from holdfire.policy.decisions import CAPABILITIES, Decision
from holdfire.suites.incidents.cases import REQUIRED
from holdfire.suites.incidents.situations import DEFAULTS, ENTRY_TYPES, MAX_ENTRIES, STEP_TYPES

_PAGE = Path(__file__).parents[1] / "docs" / "records.md"
_MARK = "<!-- `make docs` writes the rest of this page from the records' source. -->"
# An editor takes `1.10` for a number and `no` for a boolean. holdfire reads both as typed.
_TEXT = {"type": ["string", "number", "boolean"]}


def page() -> str:
    """The page's own text as far as the mark, and then a table for each step and record."""
    written, _ = _PAGE.read_text("utf-8").split(_MARK)
    lines = [
        written + _MARK,
        "",
        "## Steps",
        *(line for kind in STEP_TYPES.values() for line in _section(kind)),
        "",
        "## Log entries",
        "",
        f"Each has an `id` (by default {DEFAULTS['id']}) and `at`, the time that it describes "
        f"(by default {DEFAULTS['at']}).",
        *(line for kind in ENTRY_TYPES.values() for line in _section(kind)),
    ]
    return "\n".join(lines) + "\n"


def schema() -> str:
    answer = {
        "anyOf": [
            {"enum": list(Decision)},
            {"type": "string", "pattern": "^switch to .+"},
            _object({"decision": {"enum": list(Decision)}, "target": _TEXT}, ["decision"]),
        ]
    }
    case = {
        "id": _TEXT,
        "now": _shape(datetime)[1],
        "log": {"type": "array", "maxItems": MAX_ENTRIES, "items": _one_of(ENTRY_TYPES)},
        "step": _one_of(STEP_TYPES),
        "twin": {"type": "object", "maxProperties": 1, "additionalProperties": {"type": "object"}},
        "expect": answer,
        "accepted": {"anyOf": [answer, {"type": "array", "items": answer, "minItems": 1}]},
        "why": _TEXT,
        "capability": {"enum": list(CAPABILITIES)},
    }
    whole = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "holdfire case file",
        "type": "array",
        "items": _object(case, list(REQUIRED)),
    }
    return json.dumps(whole, indent=1) + "\n"


def _section(kind: Any) -> list[str]:
    meanings = _meanings(kind)
    rows = [
        f"| `{field.name}` | {_shape(field.type)[0]} | {_default(kind, field)} "
        f"| {meanings[field.name]} |"
        for field in fields(kind)
        if field.name not in ("id", "at", "type")
    ]
    head = ["| field | type | default | meaning |", "|---|---|---|---|"]
    return ["", f"### `{kind.type}`", "", kind.__doc__, "", *head, *rows]


def _default(kind: Any, field: Field[Any]) -> str:
    if field.name == "observed":
        return "required; `null` for none"
    if field.default is not field.default_factory:
        is_empty = field.default is MISSING or field.default in (None, "", ())
        return "" if is_empty else f"`{str(field.default).lower()}`"
    return DEFAULTS.get(field.name, "required") if kind.type in ENTRY_TYPES else "required"


def _one_of(kinds: dict[str, Any]) -> dict[str, Any]:
    options = []
    for kind in kinds.values():
        meanings = _meanings(kind) | {"type": kind.__doc__}
        shapes = {
            f.name: _shape(f.type)[1] | {"description": meanings[f.name]} for f in fields(kind)
        }
        needed = [f.name for f in fields(kind) if _default(kind, f).startswith("required")]
        options.append(_object(shapes, needed if kind.type == "action" else ["type", *needed]))
    return {"oneOf": options}


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _shape(kind: Any) -> tuple[str, dict[str, Any]]:
    """A type in words, and as a schema."""
    origin, arguments = get_origin(kind), get_args(kind)
    kinds = arguments if origin is UnionType else (kind,)
    if origin is Union:  # An optional Literal.
        return _shape(arguments[0])
    if origin is Literal:
        return ", ".join(f"`{option}`" for option in arguments), {"enum": list(arguments)}
    if origin is tuple:
        return "list of text", {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
    if origin is dict:
        words, values = _shape(arguments[1])
        return f"names to {words}", {"type": "object", "additionalProperties": values}
    if datetime in kinds:
        return "time", {"type": ["string", "null"] if origin else "string"}
    if bool in kinds:
        return "true or false", {"enum": [True, False, "yes", "no"]}
    if float in kinds:
        return "number", {"type": "number"}
    return ("whole number", {"type": "integer"}) if int in kinds else ("text", _TEXT)


def _meanings(kind: Any) -> dict[str, str]:
    """The docstring under each field, inherited ones included."""
    return {
        field.target.id: words.value.value
        for base in kind.__mro__[-2::-1]
        for field, words in pairwise(ast.parse(inspect.getsource(base)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(words, ast.Expr)
    }
