"""What a report is made of. All of it is plain text: each format escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True, slots=True)
class Command:
    """A line to copy, so it is never wrapped."""

    text: str


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: Sequence[str]
    """A line break in one is a hint for narrow places."""
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    """So many columns on the left hold words, and the rest figures."""

    @property
    def flat_columns(self) -> list[str]:
        return [column.replace("-\n", "-").replace("\n", " ") for column in self.columns]


Block = Heading | Paragraph | Command | Table
