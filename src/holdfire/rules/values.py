"""Whether a value in a call matches the value in a pattern, in time linear in the call's size."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, TypeVar

from holdfire.policy.wildcards import fits

_Item = TypeVar("_Item")

_STAR = re.compile(r"(?<!\\)\*")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}")
_AMOUNT = re.compile(
    r"(?:[A-Z]{3} ?)?[$€£¥]? ?([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(\.[0-9]+)?(?: ?[A-Z]{3})?"
)
_IN_CURLY_QUOTES = re.compile("[“”„‘’](.*)[“”‘’]", re.DOTALL)
_LOOK_ALIKES = str.maketrans("“”„‘’", '"""\'\'', "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_EMPHASIS = str.maketrans("", "", "*_`")
_LIKE_AN_OPERATOR = re.compile(
    r"(?i)\$?(any|above|below|over|under|min|max|[gl]te?|eq|ne|equals|not|in|contains|matches|regex)"
)


class UndecidedError(Exception):
    """A pattern cannot be evaluated on a call. That is never taken for a pass."""


def any_of(test: Callable[[_Item], Any], items: Iterable[_Item]) -> bool:
    """Like `any`. One that is undecided matters only if no other is true."""
    doubt = None
    for item in items:
        try:
            if test(item):
                return True
        except UndecidedError as error:
            doubt = error
    if doubt:
        raise doubt
    return False


def all_of(test: Callable[[_Item], Any], items: Iterable[_Item]) -> bool:
    """Like `all`. One that is undecided matters only if no other is false."""
    return not any_of(lambda item: not test(item), items)


def matches(wanted: Any, given: Any, near: bool = False) -> bool:
    """With `near`, as in a `never`, a near miss matches too. May raise UndecidedError."""
    match operator(wanted), wanted:
        case "any", _:
            return any_of(lambda option: matches(option, given, near), wanted["any"])
        case _, "*":
            return given is not None
        case "above", _:
            limit = number(wanted["above"])
            return given is not None and limit is not None and _amount(given) > limit
        case _, dict():
            given = _decoded(given)
            if isinstance(given, dict):
                return has_values(wanted, given, near=near)
            if given is not None and wanted and all(map(_LIKE_AN_OPERATOR.fullmatch, wanted)):
                written = json.dumps(wanted)[:80]
                raise UndecidedError(f"{written} is not `any` or `above`; write it in `when`")
            return False
        case _, list():
            items = _decoded(given)
            items = [given] if near and wanted and not isinstance(items, list) else items
            return isinstance(items, list) and all_of(
                lambda each: any_of(lambda item: matches(each, item, near), items), wanted
            )
        case _, bool() | None:
            return wanted is (_decoded(fold(given)) if near and isinstance(given, str) else given)
        case _ if near and any(matches(wanted, each, near) for each in _items(given)):
            return True
        case _, str() if isinstance(given, str) or number(wanted) is None:
            return type(given) in (str, int, float) and (
                is_like(wanted, str(given)) or (near and is_like(wanted, fold(str(given)), True))
            )
    return number(wanted) == (_money(given) if near else number(given))


def surely_matches(wanted: Any, given: Any) -> bool:
    """For reasoning about patterns, where a value that is undecided is no match."""
    try:
        return matches(wanted, given)
    except UndecidedError:
        return False


def has_values(
    wanted: dict[str, Any],
    given: dict[str, Any],
    defaults: dict[str, Any] | None = None,
    near: bool = False,
) -> bool:
    """A key that is left out counts as null and as its default, since all three mean the same."""

    def has(key: str) -> bool:
        value, found = wanted[key], given.get(key)
        is_implied = found is None and defaults and key in defaults and value != "*"
        return matches(value, found, near) or bool(
            is_implied and defaults and matches(value, defaults[key], near)
        )

    return all_of(has, wanted)


def is_like(wanted: str, text: str, is_folded: bool = False) -> bool:
    """`*` stands for any text. `is_folded` says that the text has been through `fold`."""
    return any(fits(form, text) for form in _forms(wanted, is_folded))


def has_phrase(text: str, phrases: Iterable[str]) -> bool:
    """From the start of a word, so that "unsuccessful" does not hold "successful"."""
    plain = fold(text)
    texts = {plain, plain.translate(_EMPHASIS)}
    forms = (form for phrase in phrases for form in _forms(phrase, True))
    return any(_holds(form, each) for form in forms for each in texts)


def fold(text: str) -> str:
    """Without what a near miss differs in: letter case, runs of white space and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES)
    return " ".join(text.casefold().split())


def key_of(value: Any) -> Hashable:
    """Equal for values that mean the same, as 88, 88.0 and "88" do. A null is left out."""
    kind = type(value)
    if kind is dict:
        return frozenset((key, key_of(each)) for key, each in value.items() if each is not None)
    if kind is list:
        return tuple(map(key_of, value))
    if kind is bool:
        return bool, value
    if kind is int or kind is float:
        return str(int(value) if kind is float and value.is_integer() else value)
    return value  # type: ignore[no-any-return]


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


def _amount(given: Any) -> Decimal:
    if isinstance(given, float) and math.isinf(given):  # JSON's 1e999 is read so.
        return Decimal(given)
    if (amount := _money(given)) is None:
        raise UndecidedError(f"`above` needs a number, and got {json.dumps(given)[:80]}")
    return amount


def _money(given: Any) -> Decimal | None:
    if isinstance(given, str) and (money := _AMOUNT.fullmatch(given.strip())):
        return Decimal(money[1].replace(",", "") + (money[2] or ""))
    return number(given)


def _items(given: Any) -> list[Any]:
    """Those of a list, which may be JSON inside a string, that are not lists themselves."""
    items = _decoded(given) if isinstance(given, str) and given.startswith("[") else given
    return [each for each in items if not isinstance(each, list)] if type(items) is list else []


def _decoded(given: Any) -> Any:
    """Servers read JSON inside a string where they expect something other than text."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            return json.loads(given)
    return given


@lru_cache(4096)
def _forms(wanted: str, is_folded: bool) -> frozenset[tuple[str, ...]]:
    """As it stands, and without what an editor or a YAML block adds and an agent would not."""
    plain = unicodedata.normalize("NFC", wanted).replace("\xa0", " ").rstrip("\n")
    quoted = _IN_CURLY_QUOTES.fullmatch(plain)
    forms = {wanted, plain, quoted[1] if quoted else plain}
    return frozenset(tuple(pieces(fold(form) if is_folded else form)) for form in forms)


def _holds(phrase: tuple[str, ...], text: str) -> bool:
    first, *rest = phrase
    # Only in ASCII, since some scripts put no space between words.
    boundary = "(?<![a-z0-9])" if first[:1].isascii() and first[:1].isalnum() else ""
    found = re.search(boundary + re.escape(first), text) if first in text else None
    return found is not None and fits(("", *rest, ""), text[found.end() :])
