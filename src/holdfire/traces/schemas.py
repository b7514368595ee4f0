"""What a tool's JSON Schema says of one value, as far as a pattern can be checked against it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

_Part = tuple[Any, dict[str, Any]]
"""A schema, and the whole one that its references point into."""

_BRANCHES = ("allOf", "anyOf", "oneOf")
_MISSPELT = 0.8
"""How like a listed key another must be, by difflib's ratio, to be taken for a slip."""


class UnresolvableError(Exception):
    """A `$ref` that points at nothing in its schema."""


def resolve(reference: str, root: dict[str, Any]) -> Any:
    """Raises UnresolvableError. Nothing outside `root` is ever fetched."""
    from referencing import Registry, exceptions, jsonschema  # Few schemas have a reference.

    resource = jsonschema.DRAFT202012.create_resource(root)
    try:
        return Registry().resolver_with_root(resource).lookup(reference).contents
    except exceptions.Unresolvable as error:
        raise UnresolvableError(f"refers to {error.ref!r}, which is not within it") from None


@dataclass(frozen=True, slots=True)
class Shape:
    """Every schema that may describe the value. It errs towards allowing it."""

    parts: list[_Part]

    @classmethod
    def of(cls, roots: Iterable[dict[str, Any]]) -> Self:
        return cls._expanded((root, root) for root in roots)

    @classmethod
    def _expanded(cls, parts: Iterable[_Part]) -> Self:
        pending, found = list(parts), {}
        while pending:
            schema, root = pending.pop()
            schema = schema if isinstance(schema, dict) else {}
            if id(schema) not in found:
                found[id(schema)] = schema, root
                pending += ((inner, root) for inner in _branches(schema, root))
        return cls(list(found.values()))

    def keys(self) -> list[str]:
        return [key for schema, _ in self.parts for key in schema.get("properties", ())]

    def keys_at_any_depth(self) -> set[str]:
        """Empty where a value may hold keys that are not listed."""
        pending, seen, keys = [self], set[int](), set[str]()
        while pending:
            shape = pending.pop()
            kinds, ids = shape.types(), {id(schema) for schema, _ in shape.parts}
            if not (kinds or shape.choices()) or ("object" in kinds and shape.at("") is not None):
                return set()
            if not ids <= seen:
                seen |= ids
                keys.update(shape.keys())
                pending += filter(None, map(shape.at, shape.keys()))
                pending += [shape.items()] if "array" in kinds else []
        return keys

    def at(self, key: str) -> Self | None:
        """None if this key is not listed, unless others are invited and it is no misspelling."""
        if key in self.keys():
            listed = ((schema.get("properties", {}), root) for schema, root in self.parts)
            return self._expanded((each[key], root) for each, root in listed if key in each)
        schemas = [schema for schema, _ in self.parts]
        is_open = any("patternProperties" in each for each in schemas) or (
            any(each.get("additionalProperties", False) is not False for each in schemas)
            and not get_close_matches(key[:200].lower(), map(str.lower, self.keys()), 1, _MISSPELT)
        )
        is_listed = any("properties" in each or "additionalProperties" in each for each in schemas)
        return None if is_listed and not is_open else type(self)([])

    def needs_value(self, key: str) -> bool:
        """Whether this key can certainly be neither left out nor null."""
        lists = [schema.get("required") for schema in self._leaves()]
        if not (lists and all(isinstance(each, list) and key in each for each in lists)):
            return False
        inner = self.at(key) or type(self)([])
        is_nullable = any(schema.get("nullable") for schema, _ in inner.parts)
        return bool(inner.types()) and "null" not in inner.types() and not is_nullable

    def defaults(self) -> dict[str, Any]:
        """The value that each key has when it is left out, where the schema says."""
        return {
            key: inner["default"]
            for schema, _ in self.parts
            for key, inner in schema.get("properties", {}).items()
            if isinstance(inner, dict) and "default" in inner
        }

    def items(self) -> Self:
        uniform = (part for part in self.parts if "prefixItems" not in part[0])
        return self._expanded((each["items"], root) for each, root in uniform if "items" in each)

    def types(self) -> set[str]:
        """Empty where any may do."""
        stated = [schema.get("type", []) for schema in self._leaves()]
        kinds = [[each] if isinstance(each, str) else each for each in stated]
        return set().union(*kinds) if all(kinds) else set()

    def choices(self) -> list[Any]:
        """Empty unless only listed values may do."""
        leaves = [schema for schema in self._leaves() if schema.get("type") != "null"]
        listed = [[each["const"]] if "const" in each else each.get("enum") for each in leaves]
        return [value for each in listed for value in each or ()] if all(listed) else []

    def _leaves(self) -> list[dict[str, Any]]:
        return [schema for schema, _ in self.parts if not schema.keys() & {"$ref", *_BRANCHES}]


def _branches(schema: dict[str, Any], root: dict[str, Any]) -> Iterator[Any]:
    if "$ref" in schema:
        yield resolve(schema["$ref"], root)
    for keyword in _BRANCHES:
        yield from schema.get(keyword, ())
    yield from (schema[keyword] for keyword in ("then", "else") if keyword in schema)
