"""What agents in other processes share: process groups, and messages as lines of JSON."""

import asyncio
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from holdfire.agents.protocol import Fault, FaultKind

LONGEST_OUTPUT = 4_000_000
"""Bytes of UTF-8 in one reply or one tool call."""
LONGEST_LINE = 7 * LONGEST_OUTPUT
"""JSON writes a byte as up to six."""
_TOO_LONG = f"the agent sent over {LONGEST_OUTPUT:,} bytes"


@contextmanager
def process_group() -> Iterator[int]:
    """The id of a new group. Whatever joins it is killed when the block ends.

    Its leader kills it when a pipe from this process closes, which also happens on `kill -9`.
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


async def read_line(reader: asyncio.StreamReader) -> Any:
    """The child's next message, or None if it has gone."""
    line = await read_raw_line(reader)
    return json.loads(line) if line.endswith(b"\n") else None


async def read_raw_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except ValueError:
        raise Fault(FaultKind.CASE, _TOO_LONG) from None
    except ConnectionError:
        return b""


def check_size(text: str) -> str:
    if len(text.encode(errors="replace")) > LONGEST_OUTPUT:
        raise Fault(FaultKind.CASE, _TOO_LONG)
    return text


class Stream(Protocol):
    def write(self, data: bytes, /) -> int: ...

    def flush(self) -> None: ...

    def readline(self) -> bytes: ...


def exchange(stream: Stream, message: object) -> Any:
    """In the child process, send holdfire one message and wait for its answer."""
    stream.write(to_line(message))
    stream.flush()
    return json.loads(stream.readline())
