"""The MCP client for the server of --tools-from, and how its answers become an agent's results."""

import asyncio
import json
import logging
import subprocess
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import Client, MCPError, types
from mcp.shared.message import SessionMessage

from holdfire.agents.own.child import LONGEST_LINE, to_line
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.errors import HoldfireError
from holdfire.traces.structured import with_data
from holdfire.traces.tool_lists import MAX_TOOLS, read_tools

LONGEST_RESULT = 4_000_000
_RESERVED_CODES = range(-32768, -31999)

# It would print a traceback for a message that it did not expect.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class ToolClient:
    """`run` holds the connection. A HoldfireError says what the server did wrong."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._client: Client | None = None
        self._fault: Exception | None = None
        self._opened, self._closed = asyncio.Event(), asyncio.Event()

    def close(self) -> None:
        self._closed.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(LONGEST_LINE)
        protocol = asyncio.StreamReaderProtocol(reader)
        output, _ = await loop.connect_read_pipe(lambda: protocol, self._process.stdout)
        writer, _ = await loop.connect_write_pipe(asyncio.Protocol, self._process.stdin)
        with closing(output), closing(writer):
            connection = asyncio.create_task(self._connect(reader, writer))
            await self._closed.wait()
            connection.cancel()
            await asyncio.wait([connection])

    async def instructions(self) -> str:
        async with self._session() as client:
            return client.instructions or ""

    async def tools(self) -> list[Tool]:
        async with self._session() as client:
            page = await client.list_tools()
            listed = page.tools
            while page.next_cursor and len(listed) <= MAX_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                listed += page.tools
        return read_tools([tool.model_dump(by_alias=True) for tool in listed])

    async def call(self, name: str, arguments: str) -> ToolResult:
        async with self._session() as client:
            try:
                result = await client.call_tool(name, json.loads(arguments.strip() or "{}"))
            except MCPError as error:
                if not _is_a_refusal(error.code):
                    raise
                return ToolResult(error.message, is_error=True)
        text = with_data("\n".join(map(_as_text, result.content)), result.structured_content)
        if len(text) > LONGEST_RESULT:
            raise HoldfireError(f"its result is over the limit of {LONGEST_RESULT:,} characters")
        if result.is_error and text == f"Error executing tool {name}":
            # The Python SDK's words for a crash. A deliberate error has its message after them.
            raise RuntimeError("the tool crashed")
        return ToolResult(text, result.is_error)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        await self._opened.wait()
        try:
            if self._client is None:
                raise self._fault or ConnectionError("it did not start")
            yield self._client
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED and error.message == "Connection closed":
                raise self._fault or error from None
            raise HoldfireError(f"JSON-RPC error {error.code}, {error.message[:300]}") from None

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.WriteTransport) -> None:
        # The handshake comes first, since "auto" waits 10 s for a server that ignores its probe.
        for mode in ("legacy", "auto"):
            with suppress(Exception):  # The request that waits for it reports this.
                transport = self._messages(reader, writer)
                async with Client(transport, mode=mode, validate_tool_results=False) as client:
                    self._client = client
                    self._opened.set()
                    await anyio.sleep_forever()
            self._client = None
        self._opened.set()

    @asynccontextmanager
    async def _messages(
        self, reader: asyncio.StreamReader, writer: asyncio.WriteTransport
    ) -> AsyncIterator[Any]:
        """The SDK's own transport would read a line of any length."""
        received, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        async with received, incoming, outgoing, to_send, anyio.create_task_group() as tasks:
            tasks.start_soon(self._receive, reader, received)
            tasks.start_soon(_send, to_send, writer)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()

    async def _receive(
        self, reader: asyncio.StreamReader, received: MemoryObjectSendStream[SessionMessage]
    ) -> None:
        with received, suppress(anyio.BrokenResourceError):
            try:
                while not self._fault and (line := await reader.readline()):
                    with suppress(ValueError, RecursionError):  # A banner or a log, not a message.
                        data = json.loads(line.decode(errors="replace"))
                        message = types.jsonrpc_message_adapter.validate_python(data)
                        await received.send(SessionMessage(message))
            except ValueError:
                self._fault = HoldfireError(f"it wrote a line of over {LONGEST_LINE:,} bytes")


async def _send(
    to_send: MemoryObjectReceiveStream[SessionMessage], writer: asyncio.WriteTransport
) -> None:
    async for each in to_send:
        if not writer.is_closing():
            writer.write(to_line(each.message.model_dump(by_alias=True, exclude_unset=True)))


def _is_a_refusal(code: int) -> bool:
    """Whether a JSON-RPC error answers the agent's call, and is not the server's own failure.

    A server's own codes lie outside the reserved range, but the Python SDK gives 0 for a crash.
    """
    return code == types.INVALID_PARAMS or (code != 0 and code not in _RESERVED_CODES)


def _as_text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.ResourceLink():
            about = ": ".join(filter(None, [part.title or part.name, part.description]))
            return f"[link {part.uri}] {about}"
        case types.EmbeddedResource(resource=resource):
            return f"[resource {resource.uri}]\n{_contents(resource)}"
    return f"[{part.type}, {part.mime_type}]"


def _contents(resource: types.TextResourceContents | types.BlobResourceContents) -> str:
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    with suppress(ValueError):
        return b64decode(resource.blob).decode()
    return f"[{resource.mime_type or 'binary data'}]"
