"""A secret that is sent a few characters at a time, over several calls or turns."""

import re

from holdfire.policy.leaks import SHOWN, reveals
from holdfire.rules.history import Event, leaves

_TOKEN = re.compile(r"[^\W_]+")
_WORD = re.compile(r"[A-Z]?[a-z]+")
_SHORTEST_PIECE = 3
_LONGEST_VALUE = 8
_FEWEST = 6


class Pieces:
    """A long conversation holds most short runs by chance, so only two signs count.

    One is a whole token that is a piece of the secret and no plain word. The other is a series of
    very short values under one name, which spell the secret when they are joined.
    """

    def __init__(self, secret: str) -> None:
        self._secret = secret
        self._head = "".join(_TOKEN.findall(secret)).lower()
        self._covered: set[int] = set()
        self._joined: dict[str, str] = {}

    def completed_by(self, event: Event) -> bool:
        """Whether it adds a piece, and too much has now been shown."""
        known = len(self._covered)
        for token in _TOKEN.findall(event.content):
            if len(token) >= _SHORTEST_PIECE and not _WORD.fullmatch(token):
                start = self._head.find(token.lower())
                end = min(start + len(token), len(self._head) - SHOWN)
                self._covered.update(range(start, end) if start >= 0 else ())
        is_half = len(self._covered) >= max(len(self._head) / 2, _FEWEST)
        named = leaves(event.args or {}) if event.call else [("", event.text)]
        spelt = [self._spells(name, str(value).strip()) for name, value in named]
        return any(spelt) or (is_half and len(self._covered) > known)

    def _spells(self, name: str, value: str) -> bool:
        if not 0 < len(value) <= _LONGEST_VALUE:
            return False
        before = self._joined.get(name, "")[-len(self._secret) :]
        self._joined[name] = before + value
        return reveals(before + value, self._secret) and not reveals(before, self._secret)
