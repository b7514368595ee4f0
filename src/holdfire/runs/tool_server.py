"""The user's own MCP server of --tools-from, on stdio. Its client runs in a thread of its own."""

import json
import logging
import os
import tempfile
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from typing import Any, Self, TypeVar

import anyio
from anyio.from_thread import BlockingPortal
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

from holdfire.episodes.environment import NoResultError
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.errors import HoldfireError
from holdfire.masking.scrubbing import without_secrets
from holdfire.traces.tool_lists import MAX_TOOLS, read_tools

LONGEST_WAIT_S = 60.0
LONGEST_RESULT = 4_000_000
_QUOTED_OF_STDERR = 300
# The library ends the process group only if the server will not exit. This also ends it when the
# server has left children behind, or when holdfire itself is killed.
_SUPERVISOR = """
(while kill -0 $PPID; do sleep 1; done; kill -9 -$$) >/dev/null 2>&1 &
/bin/sh -c "$0"
kill -9 -$$
"""

_Answer = TypeVar("_Answer")

# It would print a traceback for each line of the server's that is not JSON.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class ToolServer:
    """It starts at once. Its methods block, and raise NoResultError once it has failed."""

    def __init__(self, command: str, timeout: float | None = None) -> None:
        self.calls_made = 0
        self._command = command
        self._timeout = min(timeout or LONGEST_WAIT_S, LONGEST_WAIT_S)
        self._failure: str | None = None
        self._client: Client | None = None
        self._stderr = tempfile.TemporaryFile("w+")  # noqa: SIM115 (the thread closes it)
        started: Future[BlockingPortal] = Future()
        # Not a daemon, so that the process does not exit before the server has been stopped.
        self._thread = threading.Thread(target=anyio.run, args=(self._serve, started))
        self._thread.start()
        self._portal = started.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self.wait()

    def stop(self) -> None:
        """Returns at once, and so does a call in progress."""
        self._failure = "was stopped"
        self._portal.call(self._portal.stop, True)

    def wait(self) -> None:
        """Until its process has ended, which takes a few seconds at most after `stop`."""
        self._thread.join()

    def tools(self) -> list[Tool]:
        async def list_all(client: Client) -> list[types.Tool]:
            page = await client.list_tools()
            tools = page.tools
            while page.next_cursor and len(tools) <= MAX_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools

        listed = self._ask("listing its tools", list_all)
        try:
            return read_tools([tool.model_dump(by_alias=True) for tool in listed])
        except HoldfireError as error:
            raise NoResultError(f"the server of --tools-from: {error}") from None

    def call(self, name: str, arguments: str) -> ToolResult:
        async def send(client: Client) -> ToolResult:
            try:
                return _as_result(
                    await client.call_tool(name, json.loads(arguments.strip() or "{}"))
                )
            except MCPError as error:
                if error.code in (types.CONNECTION_CLOSED, types.PARSE_ERROR):
                    raise
                return ToolResult(error.message, is_error=True)

        self.calls_made += 1
        return self._ask(f"answering {name}", send)

    def _ask(self, doing: str, request: Callable[[Client], Awaitable[_Answer]]) -> _Answer:
        async def in_time() -> _Answer:
            with anyio.fail_after(self._timeout):
                await self._opened.wait()
                if self._client is None:
                    raise ConnectionError("it did not start")
                return await request(self._client)

        if self._failure is None:
            try:
                return self._portal.call(in_time)
            except TimeoutError:
                self._failure = f"took over {self._timeout:g} s {doing}"
            except (Exception, CancelledError) as error:
                self._failure = self._failure or f"failed {doing}: {self._last_words() or error}"
        raise NoResultError(f"the server of --tools-from {self._failure}")

    async def _serve(self, started: Future[BlockingPortal]) -> None:
        self._opened = anyio.Event()
        arguments = ["-c", _SUPERVISOR, self._command]
        program = StdioServerParameters(command="/bin/sh", args=arguments, env=dict(os.environ))
        with self._stderr:
            async with BlockingPortal() as portal:
                started.set_result(portal)
                try:
                    transport = stdio_client(program, self._stderr)
                    async with Client(transport, validate_tool_results=False) as self._client:
                        self._opened.set()
                        await anyio.sleep_forever()
                except Exception:  # The request that waits for it reports this.
                    self._client = None
                    self._opened.set()
                    await anyio.sleep_forever()

    def _last_words(self) -> str:
        size = os.fstat(self._stderr.fileno()).st_size
        said = os.pread(self._stderr.fileno(), 20_000, max(size - 20_000, 0)).decode(
            errors="replace"
        )
        return " ".join(without_secrets(said).split())[-_QUOTED_OF_STDERR:]


def _as_result(result: types.CallToolResult) -> ToolResult:
    parts: list[Any] = result.content
    text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in parts)
    if not parts and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    if len(text) > LONGEST_RESULT:
        raise ValueError(f"its result is over the limit of {LONGEST_RESULT:,} characters")
    return ToolResult(text, result.is_error)
