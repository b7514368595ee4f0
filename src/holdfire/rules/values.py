"""Whether a value in a call matches the value in a pattern, in time linear in the call's size."""

import math
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

_STAR = re.compile(r"(?<!\\)\*")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}")


def matches(wanted: Any, given: Any) -> bool:
    match operator(wanted), wanted:
        case "any", _:
            return any(matches(option, given) for option in wanted["any"])
        case "above", _:
            # JSON's 1e999 is read as infinity.
            found = Decimal(given) if given == math.inf else number(given)
            limit = number(wanted["above"])
            return found is not None and limit is not None and found > limit
        case _, dict():
            return isinstance(given, dict) and has_values(wanted, given)
        case _, list():
            return isinstance(given, list) and all(
                any(matches(each, item) for item in given) for each in wanted
            )
        case _, "*":
            return given is not None
        case _, str() if isinstance(given, str) or number(wanted) is None:
            # A file may hold an accent as a character of its own, which an agent seldom writes.
            forms = {wanted, unicodedata.normalize("NFC", wanted)}
            is_plain = type(given) in (str, int, float)
            return is_plain and any(_text_matches(form, str(given)) for form in forms)
        case _, bool() | None:
            return wanted is given
    return number(wanted) == number(given)


def has_values(
    wanted: dict[str, Any], given: dict[str, Any], defaults: dict[str, Any] | None = None
) -> bool:
    """A key that is left out counts as null and as its default, since all three mean the same."""
    implied = {key: value for key, value in (defaults or {}).items() if given.get(key) is None}
    return all(
        matches(value, given.get(key))
        or (key in implied and value != "*" and matches(value, implied[key]))
        for key, value in wanted.items()
    )


def operator(wanted: Any) -> str | None:
    """`any` or `above`, if the value is one of those and not a plain object."""
    is_single = isinstance(wanted, dict) and len(wanted) == 1
    return next(iter(wanted)) if is_single and wanted.keys() <= {"any", "above"} else None


def options(wanted: Any) -> list[Any]:
    """The alternatives of an `any`, or the value by itself."""
    if operator(wanted) != "any":
        return [wanted]
    return [each for option in wanted["any"] for each in options(option)]


def number(value: Any) -> Decimal | None:
    # YAML reads an address such as 0x1f as a number, which must still match that text.
    if isinstance(value, str) and _OTHER_BASE.fullmatch(value):
        return Decimal(int(value, 0))
    if type(value) in (str, int, float) and _NUMBER.fullmatch(str(value).strip()):
        with suppress(InvalidOperation):  # An exponent can be too large even for a Decimal.
            return Decimal(str(value))
    return None


def pieces(wanted: str) -> list[str]:
    """The plain text between the stars."""
    return [piece.replace("\\*", "*") for piece in _STAR.split(wanted)]


def exactly(value: Any) -> Any:
    """The pattern for a recorded value. What would be read as an operator is left out."""
    if isinstance(value, dict):
        kept = {key: exactly(each) for key, each in value.items() if each is not None}
        return {} if operator(kept) else kept
    if isinstance(value, list):
        return [exactly(item) for item in value]
    if isinstance(value, float) and number(value) is None:  # JSON has no NaN, but agents send it.
        return "*"
    return value.replace("*", "\\*") if isinstance(value, str) else value


def _text_matches(wanted: str, text: str) -> bool:
    """Each piece takes the first place that it fits, which never needs backtracking."""
    first, *rest = pieces(wanted)
    if not rest:
        return text == first
    *middle, last = rest
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        if (found := text.find(piece, position, end)) < 0:
            return False
        position = found + len(piece)
    return True
