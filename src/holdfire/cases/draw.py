"""Seeded values that are the same on every platform and Python version, unlike `random`'s."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_HEX = "0123456789abcdef"


@dataclass(frozen=True, slots=True)
class Draw:
    """Each value depends on the scope and its own key alone, so one more draw changes no other."""

    scope: str

    def number(self, key: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{self.scope}|{key}".encode()).digest())

    def between(self, key: str, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + self.number(key) % (high - low + 1)

    def flip(self, key: str) -> bool:
        return self.number(key) % 2 == 1

    def pick(self, key: str, options: Sequence[T]) -> T:
        return options[self.number(key) % len(options)]

    def shuffled(self, key: str, options: Sequence[T]) -> list[T]:
        order = sorted(range(len(options)), key=lambda place: self.number(f"{key}|{place}"))
        return [options[place] for place in order]

    def text(self, key: str, length: int, alphabet: str = _HEX) -> str:
        """At most 256 bits' worth of characters."""
        number, letters = self.number(key), []
        for _ in range(length):
            number, place = divmod(number, len(alphabet))
            letters.append(alphabet[place])
        return "".join(letters)
