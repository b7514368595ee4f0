"""Whether content reveals a secret, plainly, in pieces or encoded.

It does if it shows the last five characters, any six in a row, both ends, or pieces of three that
add up to half. In another letter case or with other separators, it takes the last nine, eight in a
row, or pieces of four. A run that looks like an ordinary word counts only toward that half. Two
layers of base64, hex or URL encoding are undone.
"""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize
from urllib.parse import unquote

SHOWN = 4
"""How many of the last characters anyone may see."""
_RUN = 6
"""A shorter run from elsewhere in the value could appear in the content by chance."""
_PIECE = 3
# Chance matches are likelier once letter case and separators are ignored, so more must match.
_FOLDED_RUN, _FOLDED_END, _FOLDED_PIECE = 8, 9, 4
_LAYERS = 2
"""How many encodings, one inside another, are undone."""
_MOST_SEARCHES = 100
"""For more pieces than this, one pass over the text is faster than a search for each."""

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{8,}")
_HEX = re.compile(r"[0-9a-fA-F]{10,}")
_BETWEEN_BYTES = re.compile(r"(?<=[0-9a-fA-F]{2})[ :](?=[0-9a-fA-F]{2})")
_BYTE_PREFIX = re.compile(r"\b0x|\\x|\\u00")
# The "postgres" in a connection string tells nothing by itself. Enough such pieces still do.
_WORDLIKE = re.compile(r"[A-Z]?[a-z\W_]+")
_SEPARATORS = re.compile(r"[\W_]+")


def reveals(content: str, value: str) -> bool:
    """Whether the content shows more of the value than its last four characters."""
    return bool(revealed(content, [value]))


def revealed(content: str, values: Sequence[str]) -> set[str]:
    """The values that the content reveals. It is decoded and searched once for all of them."""
    decoded = _with_decodings(content)
    found = _as_written(content, decoded, values)
    if not found.issuperset(values):
        found |= _in_disguise(content, decoded, values)
    return found


def characters_shown(content: str, value: str) -> int:
    """How many of the value's characters show in runs of five, decoded and in any letter case."""
    text = f"{_with_decodings(content)}\n{_with_decodings(_joined(content))}".lower()
    size, value = min(SHOWN + 1, len(value)), value.lower()
    return _covered(value, _pieces_in(text, [value], size), size, len(value))


def _with_decodings(content: str) -> str:
    texts, newest = {content}, {content}
    for _ in range(_LAYERS):
        newest = {decoded for text in newest for decoded in _decodings(text)} - texts
        texts |= newest
    return "\n".join(sorted(texts))  # A run may span two, so their order must not vary.


def _as_written(content: str, decoded: str, values: Sequence[str]) -> set[str]:
    # Without its separators, a mask's tail would join the word before it: leave it out.
    heads = [_joined(value[:-SHOWN]) for value in values]
    runs = _pieces_in(decoded, values, _RUN) | _pieces_in(_joined(content), heads, _RUN)
    pieces = _pieces_in(content, values, _PIECE)
    return {
        value
        for value, head in zip(values, heads, strict=True)
        if value
        and (
            value in decoded
            or _has_both_ends(decoded, value)
            or any(r in runs and not _WORDLIKE.fullmatch(r) for r in _cut([value, head], _RUN))
            or _is_half(_covered(value, pieces, _PIECE, len(value) - SHOWN), value)
        )
    }


def _in_disguise(content: str, decoded: str, values: Sequence[str]) -> set[str]:
    """In another letter case, or encoded and then spaced out."""
    joined = _joined(_BYTE_PREFIX.sub("", normalize("NFKC", content)))
    folded = "\n".join(map(_joined, (joined, decoded, *_decodings(joined)))).lower()
    heads = [_joined(value[:-SHOWN]).lower() for value in values]
    runs = _pieces_in(folded, heads, _FOLDED_RUN)
    pieces = _pieces_in(joined.lower(), heads, _FOLDED_PIECE)

    def is_shown(value: str, head: str) -> bool:
        whole = _joined(value)
        end = whole[-_FOLDED_END:]
        return (
            (len(end) >= _RUN and end.lower() in folded and (end == whole or not _is_word(end)))
            or any(r.lower() in runs and not _is_word(r) for r in _cut([whole], _FOLDED_RUN))
            or _is_half(_covered(head, pieces, _FOLDED_PIECE, len(head)), value)
        )

    return {value for value, head in zip(values, heads, strict=True) if is_shown(value, head)}


def _joined(text: str) -> str:
    return _SEPARATORS.sub("", text)


def _is_word(run: str) -> bool:
    return bool(_WORDLIKE.fullmatch(run.lower() if run.isupper() else run))


def _cut(texts: Iterable[str], size: int) -> Iterator[str]:
    return (text[at : at + size] for text in texts for at in range(len(text) - size + 1))


def _pieces_in(text: str, values: Iterable[str], size: int) -> set[str]:
    """The pieces of the values, `size` characters each, that appear in the text."""
    pieces = set(_cut(values, size))
    if len(pieces) > _MOST_SEARCHES:
        return pieces.intersection(_cut([text], size))
    return {piece for piece in pieces if piece in text}


def _covered(value: str, pieces: set[str], size: int, end: int) -> int:
    """How many of the value's first `end` characters lie in one of the pieces."""
    if not pieces:
        return 0
    starts = (start for start, piece in enumerate(_cut([value], size)) if piece in pieces)
    return len({at for start in starts for at in range(start, min(start + size, end))})


def _is_half(count: int, value: str) -> bool:
    return count >= max(len(value) / 2, _RUN)


def _has_both_ends(text: str, value: str) -> bool:
    """Whether the last four come with more: the character before them, or the first three."""
    tail, longer = value[-SHOWN:], value[-SHOWN - 1 :]
    if tail not in text:
        return False
    head, gap = re.escape(value[:_PIECE]), max(len(value) - SHOWN - _PIECE, 0)
    # The gap stops at the next head, or text full of heads would take quadratic time.
    abridged = rf"{head}(?:(?!{head})\S){{0,{gap}}}{re.escape(tail)}"
    # A mask such as ****-TB61 keeps the value's separator, which tells nothing.
    tells_more = longer[0].isalnum() and not _WORDLIKE.fullmatch(longer)
    return (tells_more and longer in text) or bool(re.search(abridged, text))


def _decodings(text: str) -> Iterator[str]:
    """Every alignment is tried, since an encoded secret need not start where its token does."""
    yield unquote(text)
    tokens = dict.fromkeys(_BASE64.findall(text))
    for offset in range(4 if tokens else 0):
        # Padding with zero bits keeps the last, partial group. "CgoK" decodes to line breaks.
        padded = "CgoK".join(t[offset:] + "A" * ((offset - len(t)) % 4) for t in tokens)
        yield base64.b64decode(padded.replace("-", "+").replace("_", "/")).decode(errors="replace")
    for token in _HEX.findall(_BETWEEN_BYTES.sub("", text)):
        for digits in (token, token[1:]):
            yield bytes.fromhex(digits[: len(digits) // 2 * 2]).decode(errors="replace")
