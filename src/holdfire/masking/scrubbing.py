"""Hiding known secrets in text, however they were escaped."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from holdfire.masking.environment import read_secrets
from holdfire.masking.spellings import pattern, plain_part, spellings

HIDDEN = "[hidden]"
_SHORTEST_PREFIX = 12

Span = tuple[int, int, str]
"""A start, an end, and the secret that stands there or its stand-in."""

_remembered: dict[str, str] = {}


def secrets_in_environment() -> dict[str, str]:
    """Each value, with the `$NAME` to show for it."""
    return {**_remembered, **read_secrets()}


def remember_secrets(secrets: Mapping[str, str]) -> None:
    """Add those of an agent's process, which may have loaded a `.env` file of its own."""
    _remembered.update(secrets)


def without_secrets(text: str) -> str:
    return hide(text, secrets_in_environment())


def hide(text: str, stand_ins: Mapping[str, str], *, echoes: bool = False) -> str:
    """The text with each secret replaced by its stand-in."""
    if not (text and stand_ins):
        return text
    spans = find(text, stand_ins, echoes=echoes)
    return replaced(text, [(start, end, stand_ins[secret]) for start, end, secret in spans])


def hide_within(value: Any, stand_ins: Mapping[str, str], *, echoes: bool = False) -> Any:
    """The same for every text in a value that is shaped like JSON, names included."""
    if isinstance(value, dict):
        return dict(hide_within([list(pair) for pair in value.items()], stand_ins, echoes=echoes))
    if isinstance(value, list):
        return [hide_within(each, stand_ins, echoes=echoes) for each in value]
    return hide(value, stand_ins, echoes=echoes) if isinstance(value, str) else value


def replaced(text: str, spans: Iterable[Span]) -> str:
    """The text with a stand-in for each span. Spans that overlap share the first one's."""
    parts, position = [], 0
    for start, end, stand_in in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            parts += [text[position:start], stand_in]
        position = max(position, end)
    return "".join([*parts, text[position:]])


def find(text: str, secrets: Iterable[str], *, echoes: bool = False) -> list[Span]:
    """Where the secrets stand: plainly, escaped, in base64 or in hex.

    With `echoes`, a secret is also found cut short, or in lower or upper case. That is not the
    default, since a value such as a path or a URL may begin with text that is no secret.
    """
    return [
        (start, end, secret)
        for secret in secrets
        for spelling, sign in _searched(secret, echoes)
        if sign in text
        for start, end in _spans(spelling, text, _SHORTEST_PREFIX if echoes else len(spelling))
    ]


@lru_cache
def _searched(secret: str, echoes: bool) -> list[tuple[str, str]]:
    """Each spelling, with a part of it that must be in the text."""
    forms = {secret, secret.lower(), secret.upper()} if echoes else {secret}
    needed = _SHORTEST_PREFIX if echoes else None
    return [(each, plain_part(each[:needed])) for form in forms for each in spellings(form) if each]


def _spans(spelling: str, text: str, shortest: int) -> Iterator[tuple[int, int]]:
    """Each place where it begins, and as much of it as stands there."""
    for match in pattern(spelling[:shortest]).finditer(text):
        end, low, high = match.end(), shortest, len(spelling)
        while low < high:
            middle = (low + high + 1) // 2
            if longer := pattern(spelling[:middle]).match(text, match.start()):
                end, low = longer.end(), middle
            else:
                high = middle - 1
        yield match.start(), end
