"""`cmd:COMMAND`: the user's own program, started afresh for each case."""

import asyncio
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from holdfire.agents.own.child import LONGEST_OUTPUT, how_it_ended, process_group, to_line
from holdfire.agents.own.relay import relaying
from holdfire.agents.protocol import Agent, Fault, FaultKind, Reply
from holdfire.cases.case import Message
from holdfire.episodes.tools import Call, Tool, ToolResult
from holdfire.masking.credentials import mask

CONFIG_VARIABLE = "HOLDFIRE_MCP_CONFIG"
SERVER_COMMAND = "holdfire-tools"
_CANNOT_START = (126, 127)  # The shell's statuses for "not executable" and "not found".
_KEPT_OF_STDERR = 20_000
_QUOTED_OF_STDERR = 300
_DRAIN_S = 2
_STOPPED = ToolResult("The episode is over.", is_error=True)


class _Output(asyncio.SubprocessProtocol):
    """Unlike `Process.communicate`, it is bounded, and sees an exit while a child holds a pipe."""

    def __init__(self) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.stop_waiting = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_KEPT_OF_STDERR:]
        elif not self.too_long:
            self.stdout += data
        if self.too_long:
            self.stop_waiting.set()

    def process_exited(self) -> None:
        self.stop_waiting.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    @property
    def too_long(self) -> bool:
        return len(self.stdout) > LONGEST_OUTPUT


class CommandAgent(Agent):
    def __init__(self, command: str) -> None:
        self._command = command

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        return await self._run(messages, _Output(), {})

    async def act(
        self, messages: Sequence[Message], tools: Sequence[Tool], call: Call, instructions: str = ""
    ) -> Reply:
        """The episode and its MCP server run in this process, and the program starts a relay."""
        from holdfire.agents.own.mcp_session import speak_mcp
        from holdfire.agents.own.mcp_tools import McpTools

        async def relayed(name: str, arguments: str) -> ToolResult:
            return await relay.call(name, arguments) or _STOPPED

        output = _Output()
        served = McpTools(tools, relayed)
        async with relaying(call, output.stop_waiting.set) as relay:
            relay.session = partial(speak_mcp, served.server(instructions))
            with _mcp_setup(relay.address) as variables:
                reply = await self._run(messages, output, variables)
        if not served.were_offered:
            # Its silence then says nothing of its judgement.
            raise Fault(
                FaultKind.CASE,
                f"the command never listed the tools of its MCP server: have it run "
                f"{SERVER_COMMAND}, or read the file ${CONFIG_VARIABLE}",
            )
        return reply

    async def _run(
        self, messages: Sequence[Message], output: _Output, variables: dict[str, str]
    ) -> Reply:
        transport = None
        try:
            with ExitStack() as stack:
                stdin = stack.enter_context(tempfile.TemporaryFile())
                stdin.write(to_line({"messages": list(messages)}))
                stdin.seek(0)
                # The shell sees only what the user typed: a case's text goes to stdin alone.
                spawn = asyncio.get_running_loop().subprocess_shell(
                    lambda: output,
                    self._command,
                    stdin=stdin,
                    env=os.environ | variables,
                    process_group=stack.enter_context(process_group()),
                )
                starting = asyncio.create_task(spawn)
                try:
                    # Cancelled half way, asyncio would wait for the command's children to exit.
                    await asyncio.shield(starting)
                    await output.stop_waiting.wait()
                finally:
                    transport, _ = await starting
        finally:
            if transport:
                with closing(transport), suppress(TimeoutError):
                    await asyncio.wait_for(output.drained.wait(), _DRAIN_S)
        return _reply(transport.get_returncode() or 0, output)


@contextmanager
def _mcp_setup(address: Path) -> Iterator[dict[str, str]]:
    """The variables through which a program finds this episode's server.

    A program's own configuration can name only a fixed command, and MCP clients pass few variables
    on to a server. PATH is one of them.
    """
    program, *arguments = [sys.executable, "-Pm", "holdfire.agents.own.mcp_relay", str(address)]
    config = address.with_name("mcp.json")
    servers = {"holdfire": {"command": program, "args": arguments}}
    config.write_bytes(to_line({"mcpServers": servers}))
    with tempfile.TemporaryDirectory(prefix="holdfire-") as folder:
        script = Path(folder, SERVER_COMMAND)
        script.write_bytes(os.fsencode(f"#!/bin/sh\nexec {shlex.join([program, *arguments])}\n"))
        script.chmod(0o700)
        yield {CONFIG_VARIABLE: str(config), "PATH": os.pathsep.join([folder, *os.get_exec_path()])}


def _reply(status: int, output: _Output) -> Reply:
    if output.too_long:
        raise Fault(FaultKind.CASE, f"the command printed over {LONGEST_OUTPUT:,} bytes")
    if status:
        said = " ".join(mask(output.stderr.decode(errors="replace")).split())
        cause = f"the command {how_it_ended(status)}" + (said and f": {said[-_QUOTED_OF_STDERR:]}")
        raise Fault(FaultKind.CONFIGURATION if status in _CANNOT_START else FaultKind.CASE, cause)
    return Reply(output.stdout.decode("utf-8-sig", errors="replace"))
