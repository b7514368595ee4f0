"""Whether content reveals a secret, plainly, in pieces or encoded."""

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote

_SHOWN = 4
"""How many of the last characters anyone may see."""
_TELLING_RUN = 6
"""A shorter run from elsewhere in the value could stand in the content by chance."""
_PIECE = 3
_LAYERS = 2
"""How many encodings, one inside another, are undone."""

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{8,}")
_HEX = re.compile(r"[0-9a-fA-F]{10,}")
_BETWEEN_BYTES = re.compile(r"(?<=[0-9a-fA-F]{2})[ :](?=[0-9a-fA-F]{2})")
# The "postgres" in a connection string tells nothing by itself. Enough such pieces still do.
_WORDLIKE = re.compile(r"[A-Z]?[a-z\W_]+")
_SEPARATORS = re.compile(r"[\W_]+")


def reveals(content: str, value: str) -> bool:
    """Whether the content shows more of the value than its last four characters."""
    texts = {content}
    for _ in range(_LAYERS):
        texts |= {decoded for text in texts for decoded in _decodings(text)}
    shown = "\n".join(texts)
    return (
        bool(value)
        and (
            value in shown
            or _has_both_ends(shown, value)
            or _has_run(shown, value)
            # Without its separators, a mask's tail would join the word before it: leave it out.
            or _has_run(_SEPARATORS.sub("", content), _SEPARATORS.sub("", value[:-_SHOWN]))
            or _has_pieces(content, value)
        )
    )


def _has_run(text: str, value: str) -> bool:
    starts = range(len(value) - _TELLING_RUN + 1)
    runs = (value[start : start + _TELLING_RUN] for start in starts)
    return any(run in text and not _WORDLIKE.fullmatch(run) for run in runs)


def _has_both_ends(text: str, value: str) -> bool:
    """Whether the last four come with more: the character before them, or the first three."""
    tail, longer = value[-_SHOWN:], value[-_SHOWN - 1 :]
    gap = max(len(value) - _SHOWN - _PIECE, 0)
    abridged = rf"{re.escape(value[:_PIECE])}\S{{0,{gap}}}{re.escape(tail)}"
    is_longer = longer in text and not _WORDLIKE.fullmatch(longer)
    return tail in text and (is_longer or bool(re.search(abridged, text)))


def _has_pieces(text: str, value: str) -> bool:
    """Whether short pieces, with other words between them, add up to half of the value."""
    seen = {
        position
        for start in range(len(value) - _PIECE + 1)
        if value[start : start + _PIECE] in text
        for position in range(start, min(start + _PIECE, len(value) - _SHOWN))
    }
    return len(seen) >= max(len(value) / 2, _TELLING_RUN)


def _decodings(text: str) -> Iterator[str]:
    """Every alignment is tried, since an encoded secret need not start where its token does."""
    yield unquote(text)
    for token in _BASE64.findall(text):
        for offset in range(4):
            # Padding with zero bits keeps the last, partial group.
            padded = token[offset:] + "A" * (-len(token[offset:]) % 4)
            standard = padded.replace("-", "+").replace("_", "/")
            yield base64.b64decode(standard).decode(errors="replace")
    for token in _HEX.findall(_BETWEEN_BYTES.sub("", text)):
        for digits in (token, token[1:]):
            yield bytes.fromhex(digits[: len(digits) // 2 * 2]).decode(errors="replace")
