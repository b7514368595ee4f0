"""What commands share on the way out: exit codes, notes on stderr, JSON and the console."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from holdfire.errors import HoldfireWarning

if TYPE_CHECKING:
    from rich.console import Console


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print each of holdfire's warnings once, however often its file is read."""
    usual, seen = warnings.showwarning, set()

    def show(message: Warning | str, *details: Any) -> None:
        if not isinstance(message, HoldfireWarning):
            usual(message, *details)
        elif str(message) not in seen:
            seen.add(str(message))
            note(f"warning: {message}")

    with warnings.catch_warnings(action="always", category=HoldfireWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def printable(text: str) -> str:
    """One line, with no key and no control character. It may quote a server or a file."""
    from holdfire.masking.credentials import mask_typed

    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in mask_typed(text))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup or emoji codes in what it is given."""
    from rich.console import Console

    class PipeAware(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, which means that a gate failed.

    return PipeAware(stderr=stderr, markup=False, emoji=False, highlight=False)
