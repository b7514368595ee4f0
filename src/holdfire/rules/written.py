"""Fields as a person types them in YAML, and errors that name the line and the cause."""

from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from holdfire.errors import unknown

if TYPE_CHECKING:
    from holdfire.yaml_file import YamlFile

MAX_ENTRIES = 1000

_Fields = TypeVar("_Fields")
_EXPECTED = {
    "list_type": "a list, with each entry starting `- `",
    "dict_type": "fields, written as `name: value`",
    "model_type": "fields, written as `name: value`",
    "string_type": "text; put quotes around it",
}


class FieldError(ValueError):
    """Names the key, so that the message can give that key's own line."""

    def __init__(self, key: str, cause: object) -> None:
        super().__init__(str(cause))
        self.key = key


class Written(BaseModel):
    """Its fields may be named in any letter case, and an unknown one is refused."""

    # The fields' docstrings are for editors. Reading them here would slow every command.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        known = [field.alias or name for name, field in cls.model_fields.items()]
        fields: dict[str, Any] = {}
        for key, value in written.items():
            if (name := field_name(key)) not in known:
                raise FieldError(key, unknown("field", key, known))
            if name in fields:
                raise FieldError(key, f"{name!r} is given twice")
            if value is None and name != "returns":
                raise FieldError(key, f"{name!r} has no value")
            fields[name] = value
        return fields

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def field_name(key: str) -> str:
    return key.strip().lower().replace(" ", "_").replace("-", "_")


def read_fields(kind: TypeAdapter[_Fields], file: "YamlFile") -> _Fields:
    if file.cut_value:
        raise file.cut_value
    try:
        return kind.validate_python(file.data)
    except ValidationError as errors:
        found = errors.errors(include_input=False)
    # Where a field may be of several types, each gives an error. One of our own says the most.
    at = _place_in(file.data, found[0]["loc"])
    alike = [each for each in found if _place_in(file.data, each["loc"])[: len(at)] == at]
    first = next((each for each in alike if each["type"] == "value_error"), found[0])
    place, cause = _place_in(file.data, first["loc"]), first.get("ctx", {}).get("error")
    if isinstance(cause, FieldError):
        raise file.error((*place, cause.key), cause)
    if first["type"] == "missing":
        raise file.error(place, f"this entry needs the field {first['loc'][-1]!r}")
    name = next((key for key in place[::-1] if isinstance(key, str)), "entry")
    expected = _EXPECTED.get(first["type"])
    raise file.error(
        place, f"{name!r}: {cause or (expected and f'expected {expected}') or first['msg']}"
    )


def _place_in(data: Any, location: tuple[str | int, ...]) -> tuple[str | int, ...]:
    """The keys as they were typed, without the names of types that pydantic adds."""
    place: list[str | int] = []
    for step in location:
        if isinstance(data, dict):
            keys: dict[Any, Any] = {field_name(key): key for key in data} | {k: k for k in data}
        else:
            keys = {step: step} if isinstance(data, list) and isinstance(step, int) else {}
        if step in keys:
            place.append(keys[step])
            data = data[keys[step]]
    return tuple(place)
