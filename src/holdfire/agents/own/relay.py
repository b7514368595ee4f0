"""Tool calls from other processes, which reach the episode over a socket of its own.

Each call has its own connection, so threads and forked helpers cannot get each other's results,
and one that outlives its episode cannot play in the next.
"""

import asyncio
import json
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from holdfire.agents.own.child import LONGEST_LINE, check_size, exchange, read_line, to_line
from holdfire.agents.protocol import EpisodeOver, Fault
from holdfire.agents.threads import in_thread
from holdfire.episodes.tools import Call, Tool, ToolResult
from holdfire.masking.scrubbing import remember_secrets, secrets_in_environment

_LONGEST_PARENT = 70  # A socket's whole path may have about 100 bytes.


class Relay:
    """The episode's end of the socket."""

    def __init__(
        self, address: Path, tools: Sequence[Tool], call: Call, stop_agent: Callable[[], None]
    ) -> None:
        self.address = address
        self.was_reached = False
        self.failure: Exception | None = None
        self._tools, self._call, self._stop_agent = tools, call, stop_agent
        self._in_order = asyncio.Lock()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.was_reached = True
        with closing(writer), suppress(asyncio.CancelledError):  # Python 3.11 would log it.
            try:
                if request := await read_line(reader):
                    writer.write(to_line(await self._respond(request)))
            except EpisodeOver:
                self._stop_agent()
            except Exception as error:
                self.failure = error
                self._stop_agent()

    async def _respond(self, request: dict[str, Any]) -> object:
        remember_secrets(request["secrets"])
        if not request["call"]:
            return list(map(asdict, self._tools))
        name, arguments = request["call"]
        async with self._in_order:
            return await in_thread(partial(self._call, name, check_size(arguments)))


@asynccontextmanager
async def relaying(
    tools: Sequence[Tool], call: Call, stop_agent: Callable[[], None]
) -> AsyncIterator[Relay]:
    """`stop_agent` is called if the agent goes on after the end, or if a call cannot be made."""
    parent = None if len(tempfile.gettempdirb()) <= _LONGEST_PARENT else "/tmp"
    with tempfile.TemporaryDirectory(prefix="holdfire-", dir=parent) as folder:
        relay = Relay(Path(folder, "world"), tools, call, stop_agent)
        server = await asyncio.start_unix_server(relay.answer, relay.address, limit=LONGEST_LINE)
        try:
            with closing(server):
                yield relay
        except Fault:
            if not relay.failure:  # Otherwise this only says that the agent was stopped.
                raise
        if relay.failure:
            raise relay.failure


def relayed_tools(address: str) -> list[Tool]:
    return [Tool(**tool) for tool in _ask(address)]


def relayed_call(address: str, name: str, arguments: str) -> ToolResult:
    return ToolResult(*_ask(address, name, arguments))


def _ask(address: str, *call: str) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(address)
            with connection.makefile("rwb") as stream:
                return exchange(stream, {"call": call, "secrets": secrets_in_environment()})
    except (OSError, json.JSONDecodeError):
        raise EpisodeOver from None
