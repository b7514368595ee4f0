"""Numbers that YAML would respell, such as 02134, +15551234567 and 1.10.

In a pattern they are numbers. Wherever an agent is shown them, they stay as they were typed.
"""

import json
import re
from typing import Any

from holdfire.rules.written import field_name
from holdfire.yaml_file import typed_scalar

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_RESULTS = ("returns", "error")
_DATA = ("with", "tools", "max_calls")


class _Spelled(str):
    """A number that JSON would write in another way."""


def spelled_scalar(text: str) -> Any:
    value = typed_scalar(text)
    return _Spelled(text) if type(value) in (int, float) and str(value) != text else value


def settled(data: Any, *, as_numbers: bool = False) -> Any:
    """A file that was read with `spelled_scalar`, with each such number as text or as a number."""
    if isinstance(data, _Spelled):
        return typed_scalar(data) if as_numbers else str(data)
    if isinstance(data, list):
        return [settled(each, as_numbers=as_numbers) for each in data]
    if not isinstance(data, dict):
        return data
    return {
        key: _result(each)
        if field_name(key) in _RESULTS and not as_numbers
        else settled(each, as_numbers=as_numbers or field_name(key) in _DATA)
        for key, each in data.items()
    }


def _result(data: Any) -> Any:
    if isinstance(data, str):
        return str(data)
    text = _as_json(data)
    return data if text == json.dumps(settled(data, as_numbers=True), ensure_ascii=False) else text


def _as_json(data: Any) -> str:
    if isinstance(data, dict):
        pairs = (f"{_as_json(key)}: {_as_json(each)}" for key, each in data.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(data, list):
        return f"[{', '.join(map(_as_json, data))}]"
    is_number = isinstance(data, _Spelled) and _JSON_NUMBER.fullmatch(data)
    return str(data) if is_number else json.dumps(data, ensure_ascii=False)
