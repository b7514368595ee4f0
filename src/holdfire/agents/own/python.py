"""`python:MODULE:NAME`: the user's function, in worker processes that take one case at a time.

In a process of its own, a function that hangs can be killed with all its children, and nothing
that it prints or breaks reaches the run.
"""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

from holdfire.agents.own.child import (
    LONGEST_LINE,
    check_size,
    how_it_ended,
    process_group,
    read_line,
    to_line,
)
from holdfire.agents.own.printing import masked_stderr
from holdfire.agents.own.relay import relaying
from holdfire.agents.own.user_code import NotText
from holdfire.agents.protocol import Agent, Fault, FaultKind, Reply, with_instructions
from holdfire.cases.case import Message
from holdfire.episodes.tools import Call, Tool, ToolResult
from holdfire.errors import HoldfireError
from holdfire.masking.scrubbing import remember_secrets

_IMPORT_TIMEOUT_S = 120
_EXIT_TIMEOUT_S = 3
_WAIT_FOR_A_WORKER_S = 0.1
"""Starting another takes longer than this, so a quick agent is better off with few."""
_FRESH_TURNS = [turn % 5 in (1, 3) for turn in range(60)]
"""Which of a gate's first turns get a new worker. The period is odd, as pairs alternate."""


class _Worker:
    def __init__(self) -> None:
        self._stack = ExitStack()

    async def start(self, target: str) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._reader, self._writer = await asyncio.open_connection(
                sock=ours, limit=LONGEST_LINE
            )
            self._stack.callback(self._writer.close)
            group = ExitStack()
            self._process = subprocess.Popen(
                [sys.executable, "-uPm", "holdfire.agents.own.python_worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._stack.enter_context(masked_stderr()),
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                process_group=group.enter_context(process_group()),
            )
        self._stack.callback(self._process.wait)
        self._stack.callback(self._process.kill)
        self._stack.push(group)
        await self._receive()
        loaded = await self.exchange({"target": target, "path": list(map(str, sys.path))})
        if "fault" in loaded:
            raise Fault(FaultKind.CONFIGURATION, loaded["fault"])

    async def exchange(self, request: object) -> dict[str, Any]:
        self._writer.write(to_line(request))
        return await self._receive()

    async def _receive(self) -> dict[str, Any]:
        message: dict[str, Any] | None = await read_line(self._reader)
        if message is None or self._writer.is_closing():
            self.end()
            ended = how_it_ended(self._process.returncode)
            raise Fault(FaultKind.CASE, f"the agent's process {ended}")
        remember_secrets(message.get("secrets", {}))
        return message

    async def shut_down(self) -> None:
        """Let it exit by itself first, so that the agent's logs and traces are flushed."""
        try:
            self._writer.write(to_line(None))
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self._process.wait, _EXIT_TIMEOUT_S)
        finally:
            self.end()

    def end(self) -> None:
        self._stack.close()


class PythonAgent(Agent):
    own_pace = True
    """It applies the timeout itself, so that a new worker's imports do not count against a case."""

    def __init__(self, target: str, timeout: float | None, *, renews: bool) -> None:
        """If it `renews`, some turns get a process of their own, and the rest the usual ones.

        A mistake may come with a process's hash seed, with its empty memory, or with its age.
        """
        self._fresh = iter(_FRESH_TURNS if renews else ())
        self._leaving: list[asyncio.Task[None]] = []
        self._target = target
        self._timeout = timeout
        self._idle: asyncio.Queue[_Worker] = asyncio.Queue()
        self._late = tempfile.NamedTemporaryFile("r")  # noqa: SIM115
        """A worker writes here the name of a tool that was called after its episode."""

    async def start(self) -> None:
        """Make sure that the function can be imported."""
        try:
            self._idle.put_nowait(await self._new_worker())
        except Fault as fault:
            raise HoldfireError(str(fault)) from None

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        return await self.act(messages, (), lambda name, arguments: ToolResult(""))

    async def act(
        self, messages: Sequence[Message], tools: Sequence[Tool], call: Call, instructions: str = ""
    ) -> Reply:
        messages = with_instructions(messages, instructions)
        is_fresh = next(self._fresh, False)
        worker = await (self._new_worker() if is_fresh else self._free_worker())
        began = time.monotonic()  # A new worker's imports are no part of its latency.
        with ExitStack() as unless_finished:
            unless_finished.callback(worker.end)
            try:
                async with (
                    asyncio.timeout(self._timeout),
                    relaying(call, worker.end) if tools else nullcontext() as relay,
                ):
                    task = {"messages": list(messages), "tools": list(map(Tool.to_json, tools))}
                    ways = {"relay": relay and str(relay.address), "late": self._late.name}
                    message = await worker.exchange(task | ways)
            except TimeoutError:
                cause = f"no answer within the timeout of {self._timeout} s"
                raise Fault(FaultKind.UNFINISHED, cause) from None
            unless_finished.pop_all()
        if is_fresh:
            self._leaving.append(asyncio.create_task(worker.shut_down()))
        else:
            self._idle.put_nowait(worker)
        if "fault" in message:
            raise Fault(FaultKind(message["kind"]), message["fault"])
        kind = Reply if "reply" in message else NotText
        return kind(check_size(message.get("reply", "")), latency_s=time.monotonic() - began)

    async def aclose(self) -> None:
        idle = [self._idle.get_nowait() for _ in range(self._idle.qsize())]
        await asyncio.gather(*self._leaving, *(worker.shut_down() for worker in idle))
        with self._late:
            if tool := self._late.read():
                raise HoldfireError(
                    f"python:{self._target} called {tool} after it had returned, too late to be "
                    "graded: wait for background work, and use only the tools of the present call"
                )

    async def _free_worker(self) -> _Worker:
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_FOR_A_WORKER_S):
                return await self._idle.get()
        return await self._new_worker()

    async def _new_worker(self) -> _Worker:
        worker = _Worker()
        with ExitStack() as unless_ready:
            unless_ready.callback(worker.end)
            try:
                async with asyncio.timeout(max(self._timeout or 0, _IMPORT_TIMEOUT_S)):
                    await worker.start(self._target)
            except (Fault, TimeoutError) as error:
                cause = f"cannot load python:{self._target}: {str(error) or 'its import hangs'}"
                raise Fault(FaultKind.CONFIGURATION, cause) from None
            unless_ready.pop_all()
        return worker
