"""The parts of its data that an expression can read. CEL copies all that it is handed."""

import re
from collections.abc import Iterable
from typing import Any

from holdfire.rules.expressions import as_data

Selection = dict[str, "Selection"] | None
"""The fields that are read, each with what is read of it. None stands for the whole value."""

_FIELDS = r"((?:\.\w+\b(?!\s*(?:\(|//)))*)"  # A name before a bracket is a method.


def selections(source: str, names: Iterable[str]) -> dict[str, Selection]:
    """For each name that occurs. One in a string or a comment counts, which only selects more."""
    found = {name: re.findall(rf"\b{name}\b{_FIELDS}", source) for name in names}
    return {
        name: _merged([path.split(".")[1:] for path in paths])
        for name, paths in found.items()
        if paths
    }


def selected(value: Any, selection: Selection) -> Any:
    """As `as_data` gives it, without the fields that are not read."""
    if selection is None or type(value) is not dict:
        return as_data(value)
    return {key: selected(value[key], inner) for key, inner in selection.items() if key in value}


def _merged(paths: list[list[str]]) -> Selection:
    if not all(paths):
        return None
    firsts = dict.fromkeys(path[0] for path in paths)
    return {first: _merged([path[1:] for path in paths if path[0] == first]) for first in firsts}
