"""Tool calls from other processes, which reach the episode over a socket of its own.

Each call has its own connection, so threads and forked helpers cannot get each other's results,
and one that outlives its episode cannot play in the next.
"""

import asyncio
import json
import socket
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from holdfire.agents.own.child import LONGEST_LINE, check_size, exchange, read_line, to_line
from holdfire.agents.protocol import EpisodeOver, Fault
from holdfire.agents.threads import in_thread
from holdfire.episodes.tools import Call, ToolResult
from holdfire.masking.scrubbing import remember_secrets, secrets_in_environment

_LONGEST_PARENT = 70  # A socket's whole path may have about 100 bytes.

Session = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Relay:
    """The episode's end of the socket."""

    def __init__(self, address: Path, call: Call, stop_agent: Callable[[], None]) -> None:
        self.address = address
        self.failure: Exception | None = None
        self.session: Session | None = None
        """Takes over a connection whose first line holds no call."""
        self._call, self._stop_agent = call, stop_agent
        self._in_order = asyncio.Lock()
        self._calls: set[asyncio.Task[ToolResult | None]] = set()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Python 3.11 would log a cancellation.
        with closing(writer), suppress(asyncio.CancelledError), self._stopping():
            if not (request := await read_line(reader)):
                return
            remember_secrets(request["secrets"])
            if "call" in request:
                writer.write(to_line(await self.call(*request["call"])))
            elif self.session:
                await self.session(reader, writer)

    async def call(self, name: str, arguments: str) -> ToolResult | None:
        """None if the agent is being stopped. A call is made even if its sender stops waiting."""
        task = asyncio.create_task(self._make(name, arguments))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        return await asyncio.shield(task)

    async def finish_calls(self) -> None:
        await asyncio.gather(*self._calls)

    async def _make(self, name: str, arguments: str) -> ToolResult | None:
        with self._stopping():
            async with self._in_order:
                return await in_thread(partial(self._call, name, check_size(arguments)))
        return None

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        try:
            yield
        except EpisodeOver:
            self._stop_agent()
        except Exception as error:
            self.failure = error
            self._stop_agent()


@asynccontextmanager
async def relaying(call: Call, stop_agent: Callable[[], None]) -> AsyncIterator[Relay]:
    """`stop_agent` is called if the agent goes on after the end, or if a call cannot be made."""
    parent = None if len(tempfile.gettempdirb()) <= _LONGEST_PARENT else "/tmp"
    with tempfile.TemporaryDirectory(prefix="holdfire-", dir=parent) as folder:
        relay = Relay(Path(folder, "world"), call, stop_agent)
        server = await asyncio.start_unix_server(relay.answer, relay.address, limit=LONGEST_LINE)
        try:
            with closing(server):
                yield relay
                await relay.finish_calls()
        except Fault:
            if not relay.failure:  # Otherwise this only says that the agent was stopped.
                raise
        if relay.failure:
            raise relay.failure


def relayed_call(address: str, name: str, arguments: str) -> ToolResult:
    request = {"call": [name, arguments], "secrets": secrets_in_environment()}
    with suppress(OSError, json.JSONDecodeError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        with connection.makefile("rwb") as stream:
            if result := exchange(stream, request):
                return ToolResult(*result)
    raise EpisodeOver
