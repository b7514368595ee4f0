"""An episode's tools as typed callables, for a user's function."""

import json
import keyword
import re
from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from inspect import Parameter, Signature
from typing import Any

from pydantic_core import MISSING, to_jsonable_python

from holdfire.agents.own.schema_types import SchemaTypes, allows_none
from holdfire.episodes.tools import Call, Tool


def tool_functions(tools: Sequence[Tool], call: Call) -> list[Callable[..., str]]:
    return [_function(tool, call) for tool in tools]


def _function(tool: Tool, call: Call) -> Callable[..., str]:
    """Frameworks make a schema from the name, the signature, the annotations and the docstring."""
    types = SchemaTypes(tool.parameters)
    schema = types.flattened(tool.parameters)
    properties, required = schema["properties"], schema["required"]
    keys = sorted(dict.fromkeys([*properties, *required]), key=lambda key: key not in required)
    key_of = _by_identifier(keys)
    parameters = {
        key: _parameter(name, types.hint(properties.get(key), name), key in required)
        for name, key in key_of.items()
    }

    def function(*values: Any, **named: Any) -> str:
        if len(values) > len(keys):
            raise TypeError(f"too many arguments for {tool.name}")
        # The environment checks the names and types, as it does for any other way in.
        arguments = dict(zip(keys, values, strict=False))
        arguments |= {key_of.get(name, name): value for name, value in named.items()}
        given = {
            key: value
            for key, value in arguments.items()
            if key not in parameters or value is not parameters[key].default
        }
        return call(tool.name, json.dumps(given, ensure_ascii=False, default=_as_data)).text

    explained = ""
    for name, key in key_of.items():
        description = types.flattened(properties.get(key)).get("description") or key
        explained += f"\n    {name}: {' '.join(description.split())}"
    function.__name__ = function.__qualname__ = tool.name
    function.__doc__ = (tool.description or tool.name) + (explained and f"\n\nArgs:{explained}")
    function.__annotations__ = {p.name: p.annotation for p in parameters.values()} | {"return": str}
    vars(function).update(
        __signature__=Signature(list(parameters.values()), return_annotation=str),
        description=tool.description,
        schema=deepcopy(tool.parameters),  # Frameworks edit the schema that they are given.
    )
    return function


def _as_data(value: object) -> Any:
    """An agent's own types, such as an enum or a pydantic model, as a real tool would get them."""
    return to_jsonable_python(value, fallback=str)


def _by_identifier(keys: Collection[str]) -> dict[str, str]:
    """Each key under a Python name of its own: `order-id` is `order_id`, and `from` is `from_`."""
    key_of: dict[str, str] = {}
    for key in keys:
        name = re.sub(r"\W", "_", key, flags=re.ASCII).lstrip("_")  # pydantic refuses `_id`.
        name = name if name.isidentifier() else f"arg_{name}"
        while keyword.iskeyword(name) or name in key_of or (name != key and name in keys):
            name += "_"
        key_of[name] = key
    return key_of


def _parameter(name: str, hint: Any, required: bool) -> Parameter:
    """An argument at its default is left out. Where null is a value, the default is not None."""
    parameter = Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=hint)
    if required:
        return parameter
    if allows_none(hint):
        return parameter.replace(default=MISSING)
    return parameter.replace(annotation=hint | None, default=None)
