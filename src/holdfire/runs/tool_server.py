"""The user's own MCP server of --tools-from: its process, and what went wrong with it."""

import asyncio
import os
import subprocess
import tempfile
import threading
from asyncio import run_coroutine_threadsafe
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self, TypeVar

from holdfire.agents.own.child import process_group
from holdfire.episodes.environment import NoResultError
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.errors import HoldfireError
from holdfire.masking.credentials import mask

if TYPE_CHECKING:
    from holdfire.runs.tool_client import ToolClient

LONGEST_WAIT_S = 60.0
_TO_EXIT_S = 2.0
_QUOTED_OF_STDERR = 300

_Answer = TypeVar("_Answer")


class ToolServer:
    """It starts at once. Its methods block, and raise NoResultError once it has failed."""

    def __init__(self, command: str, timeout: float | None = None) -> None:
        self.results: list[ToolResult] = []
        """Of each call so far."""
        self._timeout = min(timeout or LONGEST_WAIT_S, LONGEST_WAIT_S)
        self._failure: str | None = None
        self._stopping = threading.Lock()
        with ExitStack() as held:
            self._stderr = held.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                command,
                shell=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                process_group=held.enter_context(process_group()),
            )
            # The SDK takes a second to import, in which the server starts.
            from holdfire.runs.tool_client import ToolClient

            self._client = ToolClient(self._process)
            started: Future[asyncio.AbstractEventLoop] = Future()
            # Not a daemon, so that holdfire does not exit before the server has been stopped.
            self._thread = threading.Thread(target=self._serve, args=(started, held.pop_all()))
        self._thread.start()
        self._loop = started.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self.wait()

    def stop(self) -> None:
        """Returns at once, and so does a call in progress."""
        with self._stopping:
            self._failure = "was stopped"
            self._loop.call_soon_threadsafe(self._client.close)

    def wait(self) -> None:
        """Until its process has ended, which takes a few seconds at most after `stop`."""
        self._thread.join()

    @property
    def instructions(self) -> str:
        return self._ask("starting", lambda client: client.instructions())

    def tools(self) -> list[Tool]:
        return self._ask("listing its tools", lambda client: client.tools())

    def call(self, name: str, arguments: str) -> ToolResult:
        result = self._ask(f"answering {name}", lambda client: client.call(name, arguments))
        self.results.append(result)
        return result

    def _ask(self, doing: str, request: Callable[["ToolClient"], Awaitable[_Answer]]) -> _Answer:
        async def in_time() -> _Answer:
            async with asyncio.timeout(self._timeout):
                return await request(self._client)

        with self._stopping:  # A request that reached a loop as it closed would never end.
            asked = None if self._failure else run_coroutine_threadsafe(in_time(), self._loop)
        if asked:
            try:
                return asked.result()
            except TimeoutError:
                self._failure = f"took over {self._timeout:g} s {doing}"
            except HoldfireError as error:
                self._failure = f"failed {doing}: {mask(str(error))}"
            except (Exception, CancelledError) as error:
                self._failure = self._failure or f"failed {doing}: {self._last_words() or error}"
        raise NoResultError(f"the server of --tools-from {self._failure}")

    def _serve(self, started: Future[asyncio.AbstractEventLoop], held: ExitStack) -> None:
        async def connect() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._client.run()

        with held:  # Leaving it kills the server and its children.
            asyncio.run(connect())
            # Its input is now closed. A container, for one, stops only if it is given the time.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_TO_EXIT_S)
        self._process.wait()

    def _last_words(self) -> str:
        size = os.fstat(self._stderr.fileno()).st_size
        said = os.pread(self._stderr.fileno(), 20_000, max(size - 20_000, 0))
        return " ".join(mask(said.decode(errors="replace")).split())[-_QUOTED_OF_STDERR:]
