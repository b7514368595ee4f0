"""Passing on what an agent's process prints, without its keys: it often ends up in a CI log."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from holdfire.agents.own.child import LONGEST_OUTPUT
from holdfire.masking.credentials import mask

_STDERR = 2
_LAST_LINES_S = 1
"""How long to wait for the pipe to close. A daemon may hold it open."""


@contextmanager
def masked_stderr() -> Iterator[int]:
    """A file descriptor for a child's output. End the child before the block ends."""
    source, sink = os.pipe()
    copier = threading.Thread(target=_copy, args=(source,), daemon=True)
    copier.start()
    try:
        yield sink
    finally:
        os.close(sink)
        copier.join(_LAST_LINES_S)


def _copy(source: int) -> None:
    with os.fdopen(source, "rb", buffering=0) as pipe:
        held = b""
        while chunk := pipe.read(2**16):
            held += chunk
            # Only whole lines go out, since half a key cannot be recognised.
            end = len(held) if len(held) > LONGEST_OUTPUT else held.rfind(b"\n") + 1
            _write(held[:end])
            held = held[end:]
        _write(held)


def _write(data: bytes) -> None:
    data = mask(data.decode(errors="replace")).encode()
    with suppress(OSError):  # The pipe must still be emptied, or the agent would block.
        while data:
            data = data[os.write(_STDERR, data) :]
