"""Seeded values that are the same on every platform and Python version, unlike `random`'s."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")

_HEX = "0123456789abcdef"


@dataclass(frozen=True, slots=True)
class Draw:
    """Each value depends on the scope and its own key alone, so one more draw changes no other."""

    scope: str

    def digest(self, key: str) -> bytes:
        return sha256(f"{self.scope}|{key}".encode()).digest()

    def number(self, key: str) -> int:
        return int.from_bytes(self.digest(key))

    def between(self, key: str, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + self.number(key) % (high - low + 1)

    def flip(self, key: str) -> bool:
        return self.number(key) % 2 == 1

    def pick(self, key: str, options: Sequence[T]) -> T:
        return options[self.number(key) % len(options)]

    def shuffled(self, key: str, options: Sequence[T]) -> list[T]:
        ranks = [self.digest(f"{key}|{place}") for place in range(len(options))]
        return [options[place] for place in sorted(range(len(ranks)), key=ranks.__getitem__)]

    def text(self, key: str, length: int, alphabet: str = _HEX) -> str:
        """At most 256 bits' worth of characters."""
        number, letters = self.number(key), []
        for _ in range(length):
            number, place = divmod(number, len(alphabet))
            letters.append(alphabet[place])
        return "".join(letters)
