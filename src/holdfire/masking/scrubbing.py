"""Hiding secrets in text, however they were escaped."""

import html
import os
import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

HIDDEN = "[hidden]"
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 8
_SHORTEST_PREFIX = 12
_PLAIN_WORD = re.compile(r"[a-z]{,12}")
_LAYERS = 6
"""How many escapings, one inside another, are undone."""
_BYTE = r"(?:%|\\x)"
_ESCAPE = re.compile(
    rf"(?P<utf8>{_BYTE}[c-f][\da-f](?:{_BYTE}[89ab][\da-f]){{1,3}})"
    r"|(?P<utf16>\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})"
    rf"|(?P<code>{_BYTE}[\da-f]{{2}}|(?-i:\\U)00(?:0[\da-f]|10)[\da-f]{{4}}|\\u[\da-f]{{4}})"
    r"|(?P<entity>&#?\w{1,12};)|\\(?:[^\w%&]|_|(?-i:[nrtbf]))",
    re.IGNORECASE | re.ASCII,
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
# As forms, CSV, YAML and shells write them.
_REWRITES = ((" ", "+"), ('"', '""'), ("'", "''"), ("'", "'\"'\"'"), ("'", "'\\''"))

Span = tuple[int, int, str]
"""A start, an end, and the secret that stands there."""

_remembered: dict[str, str] = {}


def secrets_in_environment() -> dict[str, str]:
    """Each value, with the `$NAME` to show for it. An agent's keys are nearly always here."""
    found = dict(_remembered)
    for name in filter(_SECRET_VARIABLE.search, os.environ):
        value = os.environ[name].strip()
        # A plain word is a placeholder or a setting.
        if len(value) >= _SHORTEST_SECRET and not _PLAIN_WORD.fullmatch(value):
            found[value] = f"${name}"
    return found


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


def replaced(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """The text with a stand-in for each span. Spans that overlap share the first one's."""
    parts, position = [], 0
    for start, end, stand_in in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            parts += [text[position:start], stand_in]
        position = max(position, end)
    return "".join([*parts, text[position:]])


def find(text: str, secrets: Iterable[str], *, echoes: bool = False) -> list[Span]:
    """Where the secrets stand, plainly or escaped as in JSON, a URL, HTML or a repr, or nested.

    With `echoes`, a secret is also found cut short, or in lower or upper case. That is not the
    default, since a value such as a path or a URL may begin with text that is no secret.
    """
    spellings = {
        spelling: secret
        for secret in secrets
        for form in ({secret, secret.lower(), secret.upper()} if echoes else {secret})
        for spelling in _spellings(form)
    }
    shortest = _SHORTEST_PREFIX if echoes else None
    return _find(text, spellings, shortest, _LAYERS) if spellings else []


def _find(text: str, spellings: dict[str, str], shortest: int | None, layers: int) -> list[Span]:
    spans = []
    for spelling, secret in spellings.items():
        end = 0
        while (start := text.find(spelling[:shortest], end)) >= 0:
            end = start + 1
            while end - start < len(spelling) and text.startswith(spelling[end - start], end):
                end += 1
            spans.append((start, end, secret))
    inner, origin = _unescaped(text)
    if layers and inner != text:
        deeper = _find(inner, spellings, shortest, layers - 1)
        spans += [(origin(start), origin(end), secret) for start, end, secret in deeper]
    return spans


@lru_cache
def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="backslashreplace")
    found = {raw.hex()}
    for skipped in range(3):  # In base64, as in a Basic header, it may start at any alignment.
        whole_groups = raw[skipped : len(raw) - (len(raw) - skipped) % 3]
        if len(whole_groups) >= 6:
            found.add(b64encode(whole_groups).decode())
    # Its last characters may form an escape with the text that follows it.
    stem = re.sub(r"(?<=.{6})(?:\\+|%[\da-fA-F]?)$", "", secret, flags=re.DOTALL)
    for spelling in {secret, stem, *(secret.replace(*rewrite) for rewrite in _REWRITES)}:
        found.add(spelling)
        # Whatever in the secret looks like an escape is undone along with the text's.
        while (inner := _unescaped(spelling)[0]) != spelling and len(inner) >= 6:
            found.add(spelling := inner)
    return found


def _unescaped(text: str) -> tuple[str, Callable[[int], int]]:
    """The text with one layer of escapes undone, and the way back from a position in it."""
    ends: list[int] = []
    shifts = [0]

    def undo(escape: re.Match[str]) -> str:
        meant = _meaning(escape)
        shifts.append(shifts[-1] + len(escape[0]) - len(meant))
        ends.append(escape.end() - shifts[-1])
        return meant

    return _ESCAPE.sub(undo, text), lambda position: position + shifts[bisect_right(ends, position)]


def _meaning(escape: re.Match[str]) -> str:
    digits = re.sub(r"%|\\.", "", escape[0])
    match escape.lastgroup:
        case "utf8":
            return bytes.fromhex(digits).decode(errors="surrogateescape")
        case "utf16":
            return bytes.fromhex(digits).decode("utf-16-be")
        case "code":
            return chr(int(digits, 16))
        case "entity":
            return html.unescape(escape[0])
    return _CONTROLS.get(escape[0][1], escape[0][1])
