"""Matching text against a pattern in which `*` stands for any text."""

from collections.abc import Sequence


def fits(pieces: Sequence[str], text: str) -> bool:
    """`pieces` are the pattern's text between its stars.

    Each takes the first place that it fits, which never needs backtracking.
    """
    first, *rest = pieces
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
