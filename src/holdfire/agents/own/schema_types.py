"""The Python type hint that comes closest to a JSON Schema."""

from contextlib import suppress
from functools import reduce
from operator import or_
from types import GenericAlias, NoneType
from typing import Any, Literal, NotRequired, get_args

from typing_extensions import TypedDict  # pydantic cannot read the one in Python 3.11.

from holdfire.traces.schemas import UnresolvableError, resolve

_SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": NoneType}


class SchemaTypes:
    """Hints for the parts of one schema. A part that no hint can express is `Any`."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._hints: dict[int, Any] = {}

    def flattened(self, schema: Any, seen: set[str] | None = None) -> dict[str, Any]:
        """The schema with its `$ref` and `allOf` merged into it."""
        if not isinstance(schema, dict):
            return {}
        seen = set() if seen is None else seen
        parts = list(schema.get("allOf", ()))
        if (reference := schema.get("$ref")) and reference not in seen:
            seen.add(reference)
            with suppress(UnresolvableError):
                parts.append(resolve(reference, self._root))
        merged: dict[str, Any] = {"properties": {}, "required": []}
        for part in [*(self.flattened(each, seen) for each in parts), schema]:
            merged |= part | {
                "properties": merged["properties"] | part.get("properties", {}),
                "required": [*merged["required"], *part.get("required", ())],
            }
        return merged

    def hint(self, schema: Any, name: str) -> Any:
        """`name` is given to the TypedDict of an object."""
        if not isinstance(schema, dict):
            return Any
        if id(schema) not in self._hints:
            self._hints[id(schema)] = Any  # Stands for a recursive type inside its own definition.
            self._hints[id(schema)] = self._build(self.flattened(schema), name)
        return self._hints[id(schema)]

    def _build(self, schema: dict[str, Any], name: str) -> Any:
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        kinds = schema.get("type") or (["object"] if schema["properties"] else [])
        options: list[Any]
        if values and not any(isinstance(value, list | dict) for value in values):
            options = [Literal[*values]]
        elif kinds:
            kinds = [kinds] if isinstance(kinds, str) else kinds
            options = [self._of_kind(kind, schema, name) for kind in kinds]
        else:
            options = [self.hint(s, name) for s in schema.get("anyOf") or schema.get("oneOf", ())]
        if not options or Any in options:
            return Any
        return reduce(or_, [*options, NoneType] if schema.get("nullable") else options)

    def _of_kind(self, kind: str, schema: dict[str, Any], name: str) -> Any:
        if kind == "array":
            items = None if "prefixItems" in schema else schema.get("items")
            return GenericAlias(list, self.hint(items, name))
        if kind != "object":
            return _SCALARS.get(kind, Any)
        if schema.get("additionalProperties") or not schema["properties"]:
            return dict[str, Any]  # Frameworks would drop the keys that a TypedDict does not list.
        fields = {key: self.hint(each, key) for key, each in schema["properties"].items()}
        optional = {key: NotRequired[fields[key]] for key in fields.keys() - schema["required"]}
        return TypedDict(name, fields | optional)  # type: ignore[operator]


def allows_none(hint: Any) -> bool:
    if isinstance(hint, GenericAlias):
        return False
    return hint in (Any, None, NoneType) or any(map(allows_none, get_args(hint)))
