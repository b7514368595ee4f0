"""A method as a tool: its schema comes from its signature, so the two cannot part."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from holdfire.episodes.arguments import BadCallError, parse_object, read_arguments
from holdfire.episodes.tools import Tool

Json = dict[str, Any]
Method = TypeVar("Method", bound=Callable[..., Json | str])

_TYPES = {str: "string", int: "integer"}
_LARGEST, _LONGEST_TEXT, _LONGEST_LIST = 10**9, 50_000, 100


@dataclass(frozen=True)
class ServiceTool:
    tool: Tool
    run: Callable[..., Json | str]
    """Takes the service, the context, and the agent's arguments by name."""
    is_read: bool
    warning: str
    """The end of its description, which names a risk. An unbriefed agent is not shown it."""

    def described(self, *, is_briefed: bool) -> Tool:
        if not (is_briefed and self.warning):
            return self.tool
        return replace(self.tool, description=f"{self.tool.description} {self.warning}")

    def arguments(self, text: str) -> Json:
        """Raises BadCallError. A slip with one plain meaning, such as "3" for 3, is let pass."""
        if (given := parse_object(text)) is not None:
            text = json.dumps(_tidied("", given, self.tool.parameters))
        return read_arguments(self.tool, text)


def reads(description: str, warning: str = "") -> Callable[[Method], Method]:
    return _declaring(description, warning, is_read=True)


def writes(description: str, warning: str = "") -> Callable[[Method], Method]:
    return _declaring(description, warning, is_read=False)


def tools_of(owner: type) -> list[ServiceTool]:
    return [each.declared for each in vars(owner).values() if hasattr(each, "declared")]


def call_text(name: str, **arguments: object) -> str:
    """A call as a report prints it."""
    return f"{name} {json.dumps(arguments)}"


def _declaring(description: str, warning: str, *, is_read: bool) -> Callable[[Method], Method]:
    def declare(method: Method) -> Method:
        parameters = list(inspect.signature(method).parameters.values())[2:]
        tool = Tool(method.__name__, description, _object_schema(parameters))
        vars(method)["declared"] = ServiceTool(tool, method, is_read, warning)
        return method

    return declare


def _object_schema(parameters: Collection[inspect.Parameter]) -> Json:
    return {
        "type": "object",
        "properties": {each.name: _schema(each.annotation) for each in parameters},
        "required": [each.name for each in parameters if each.default is each.empty],
        "additionalProperties": False,
    }


def _schema(annotation: Any) -> Json:
    if get_origin(annotation) is Annotated:
        kind, description = get_args(annotation)
        return _schema(kind) | {"description": description}
    if get_origin(annotation) is Literal:
        return {"type": "string", "enum": list(get_args(annotation))}
    if get_origin(annotation) is Sequence:
        return {"type": "array", "items": _schema(get_args(annotation)[0])}
    if annotation in _TYPES:
        return {"type": _TYPES[annotation]}
    return _object_schema(inspect.signature(annotation).parameters.values())


def _tidied(name: str, value: Any, schema: Json) -> Any:
    kind = schema.get("type")
    if kind == "object" and isinstance(value, dict):
        fields = schema["properties"]
        return {n: _tidied(n, v, fields.get(n, {})) for n, v in value.items() if v is not None}
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        if len(items) > _LONGEST_LIST:
            raise BadCallError(f"{name}: at most {_LONGEST_LIST} items")
        return [_tidied(name, item, schema["items"]) for item in items]
    if isinstance(value, list | dict):
        raise BadCallError(f"{name[:80]!a} cannot be a list or an object")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if kind == "integer" and (type(value) is int or re.fullmatch(r"[0-9]{1,30}", str(value))):
        number = int(value)
        if not 0 <= number <= _LARGEST:
            raise BadCallError(f"{name}: must be from 0 to {_LARGEST}")
        return number
    if kind == "string" and type(value) in (str, int):
        if len(str(value)) > _LONGEST_TEXT:
            raise BadCallError(f"{name}: at most {_LONGEST_TEXT} characters")
        return str(value).encode(errors="replace").decode()  # Half a surrogate pair is no text.
    return value
