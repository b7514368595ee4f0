"""What agents in other processes share: a group that is sure to end, and a line to the world."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

LONGEST_OUTPUT = 4_000_000
"""Bytes in one reply or one tool call."""


@contextmanager
def process_group() -> Iterator[int]:
    """The id of a new group. Whatever joins it is killed when the block ends.

    Its leader waits for a pipe from this process to close, so this holds after `kill -9` too.
    """
    script = "read -r _; kill -9 0"
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0
    ) as lead:
        try:
            yield lead.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(lead.pid, signal.SIGKILL)


def how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def to_line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Line(Protocol):
    def write(self, data: bytes, /) -> int: ...

    def flush(self) -> None: ...

    def readline(self) -> bytes: ...


def exchange(line: Line, message: object) -> Any:
    """The child's side: say one thing to holdfire, and wait for its answer."""
    line.write(to_line(message))
    line.flush()
    return json.loads(line.readline())
