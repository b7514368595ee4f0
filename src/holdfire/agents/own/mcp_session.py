"""The running holdfire's end of an MCP relay: the protocol, spoken over the episode's socket."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from holdfire.agents.own.child import read_raw_line
from holdfire.agents.protocol import Fault, FaultKind

_LAST_ANSWERS_S = 2


async def speak_mcp(
    server: Server[object], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Until the agent closes the relay's input."""
    lines: Any = _Lines(reader, writer)
    try:
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


class _Lines:
    """The socket, as the text file that the SDK's transport reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._unanswered = 0
        self._answered = asyncio.Event()

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := (await read_raw_line(self._reader)).decode(errors="replace"):
            with suppress(ValueError, TypeError, RecursionError):  # The SDK answers those.
                self._unanswered += "id" in json.loads(line)
            yield line
        # At the end of its input, the SDK would drop the requests that it has not yet answered.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ANSWERS_S):
                while self._unanswered > 0:
                    self._answered.clear()
                    await self._answered.wait()

    async def write(self, line: str) -> None:
        message = json.loads(line)
        # The SDK gives the code 0 for an exception.
        if message.get("error", {}).get("code") in (types.INTERNAL_ERROR, 0):
            cause = message["error"]["message"][:300]
            raise Fault(FaultKind.CASE, f"holdfire's MCP server failed: {cause}")
        self._writer.write(line.encode())
        self._unanswered -= message.get("id") is not None
        self._answered.set()

    async def flush(self) -> None:
        with suppress(ConnectionError):
            await self._writer.drain()
