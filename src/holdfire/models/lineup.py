"""Reading a lineup: a YAML list of models, each with its own settings."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from holdfire.agents.protocol import Settings
from holdfire.errors import HoldfireError, unknown
from holdfire.models.entry import ModelEntry, check_settings, check_spec
from holdfire.store.prices import Price
from holdfire.system_prompt import read_system
from holdfire.yaml_file import Place, YamlFile, read_yaml, typed_scalar

_KEYS = ("model", "label", "system", "price", *(each.name for each in fields(Settings)))
_RATES = {each.name for each in fields(Price)}
_HEADER_NAME = re.compile(r"(?!(content-length|transfer-encoding)$)[\w.-]+", re.ASCII | re.I)
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Replacing one of these would ask something other than the case, or hide which model was asked.
_OWN_FIELDS = ("model", "messages", "input", "contents", "system", "systemInstruction", "tools")
_FLAGS = {"true": True, "yes": True, "false": None, "no": None}
_SHAPE = "a lineup is a list of entries like '- model: openai:NAME'"


def read_lineup(path: Path, settings: Settings, system: str | None) -> list[ModelEntry]:
    """`settings` and `system` apply wherever an entry does not give its own."""
    file = read_yaml(path)
    if not file.data or not isinstance(file.data, list):
        raise file.error((), _SHAPE)
    entries: dict[str, ModelEntry] = {}
    for index, typed in enumerate(read_yaml(path, typed_scalar).data):
        entry = _entry(file, index, typed, settings, system)
        if entry.label in entries:
            first = file.line([list(entries).index(entry.label)])
            cause = f"the label {entry.label!r} is taken on line {first}; give each its own label"
            raise file.error((index, "label"), cause)
        entries[entry.label] = entry
    return list(entries.values())


def _entry(
    file: YamlFile, index: int, typed: Any, settings: Settings, system: str | None
) -> ModelEntry:
    """`typed` is the entry with its numbers and booleans read as such, which `extra` needs."""
    if not isinstance(file.data[index], dict):
        raise file.error((index,), _SHAPE)
    given: dict[str, Any] = {}
    for written, value in file.data[index].items():
        with _at(file, (index, written)):
            key = written.lower().replace("-", "_")
            if key not in _KEYS:
                raise unknown("setting", written, _KEYS)
            if key in given:
                raise HoldfireError(f"{key} is given twice")
            value = typed[written] if key == "extra" else value
            given[key] = None if value is None else _value(key, value, file.path.parent)
    with _at(file, (index,)):
        spec = given.pop("model", None)
        if spec is None:
            raise HoldfireError(f"this entry has no model: {_SHAPE}")
        label, price = given.pop("label", None), given.pop("price", None)
        system = given.pop("system", system)
        return ModelEntry(spec, label or spec, replace(settings, **given), system, price)


def _value(key: str, value: Any, folder: Path) -> Any:
    if key == "price":
        return _price(value)
    if key == "headers":
        return _headers(value) or None
    if key == "extra":
        return _extra(value) or None
    if not isinstance(value, str):
        raise HoldfireError(f"{key} must be one value, not a list or a mapping")
    value = value.strip()
    if key == "system":
        return read_system(folder / Path(value).expanduser())
    if key == "system_as_user":
        if value.lower() not in _FLAGS:
            raise HoldfireError(f"system_as_user must be true or false, not {value!r:.80}")
        return _FLAGS[value.lower()]
    if key == "model":
        check_spec(value)
    elif key != "label":
        if key in ("temperature", "max_tokens"):
            value = _number(key, value, float if key == "temperature" else int)
        elif key == "reasoning_effort":
            value = value.lower()
        check_settings(Settings(**{key: value}))
    return value


def _headers(value: Any) -> dict[str, str]:
    """No value is repeated in a message, since it may be a key that was typed by mistake."""
    if not isinstance(value, dict):
        raise HoldfireError("headers must be like {Header-Name: VARIABLE}")
    for name, variable in value.items():
        if not _HEADER_NAME.fullmatch(name):
            raise HoldfireError("headers has a name that is not that of a header you can set")
        if not (isinstance(variable, str) and _VARIABLE.fullmatch(variable)):
            raise HoldfireError(
                f"the header {name} takes the name of an environment variable, not the value itself"
            )
    if len({name.lower() for name in value}) < len(value):
        raise HoldfireError("headers has one name twice")
    return value


def _extra(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise HoldfireError("extra must be a mapping, like {max_completion_tokens: 4096}")
    for name in value:
        if name in _OWN_FIELDS or (name == "stream" and value[name]):
            raise HoldfireError(f"extra cannot set {name!r}, which holdfire decides")
    return value


def _price(value: Any) -> Price:
    items = value.items() if isinstance(value, dict) else ()
    rates = {key.lower().replace("-", "_"): rate for key, rate in items}
    if not {"input", "output"} <= rates.keys() <= _RATES or len(rates) < len(items):
        raise HoldfireError(
            "price must be like {input: 0.25, output: 2}: dollars per million tokens. "
            "It may also have cache_read and cache_write"
        )
    return Price(**{key: _number(f"price {key}", n, float) for key, n in rates.items()})


def _number(name: str, text: Any, kind: type[int] | type[float]) -> float:
    try:
        if 0 <= (number := kind(text)) < math.inf:
            return number
    except (ValueError, TypeError):
        pass
    like = "a whole number like 4096" if kind is int else "a number like 0.5, 0 or more"
    raise HoldfireError(f"{name} must be {like}, not {text!r:.80}")


@contextmanager
def _at(file: YamlFile, place: Place) -> Iterator[None]:
    try:
        yield
    except HoldfireError as error:
        raise file.error(place, error) from None
