"""Putting the server of --tools-from behind a suite and its episodes. Only that flag starts one."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.episodes.environment import NoResultError, UsersEnvironment
from holdfire.episodes.episode import Episode
from holdfire.errors import HoldfireError, missing_extra
from holdfire.masking.credentials import own_keys
from holdfire.masking.scrubbing import hide
from holdfire.suites.catalog import SUITE_NAMES, load_suite
from holdfire.suites.suite import Suite

if TYPE_CHECKING:
    from holdfire.runs.tool_server import ToolServer

StartServer = Callable[[], "ToolServer"]


def server_starter(command: str | None, timeout: float | None = None) -> StartServer | None:
    if command is None:
        return None
    if not command.strip():
        raise HoldfireError("--tools-from needs the command that starts an MCP server")
    if not find_spec("mcp"):
        raise missing_extra("mcp", "--tools-from")
    from holdfire.runs.tool_server import ToolServer

    return lambda: ToolServer(command, timeout)


def started(start: StartServer | None) -> AbstractContextManager["ToolServer | None"]:
    return start() if start else nullcontext()


def suite_loader(server: "ToolServer | None") -> Callable[..., Suite]:
    """`load_suite`, or the like for scenarios that get their tools from this server."""
    if server is None:
        return load_suite
    from holdfire.suites.files import load_file
    from holdfire.suites.own_keys import without_own_keys

    try:
        tools, instructions = server.tools(), server.instructions
    except NoResultError as error:
        raise HoldfireError(str(error)) from None

    def load(name: str | Path, policy: bool, capability: str | None = None, **draw: Any) -> Suite:
        if name in SUITE_NAMES or any(value is not None for value in draw.values()):
            raise HoldfireError("--tools-from is for scenario files, which are fixed sets")
        suite = load_file(Path(name), capability=capability, policy=policy, served=tools)
        told = hide(instructions, own_keys())
        return without_own_keys(replace(suite, cases=lambda: (_told(c, told) for c in suite)))

    return load


def _told(case: Case, instructions: str) -> Case:
    """`unseen` must know what the server told the agent, and `regrade` has no server."""
    from holdfire.environments.scenario.script import script_of

    if instructions and any(each.unseen for each in script_of(case.situation).patterns()):
        return replace(case, situation=case.situation | {"instructions": instructions})
    return case


def check_server(case: Case, *, has_server: bool) -> None:
    """Refuses an episode that needs a server and has none, or the other way round."""
    environment = open_episode(case).environment if case.environment else None
    needs_server = isinstance(environment, UsersEnvironment) and environment.needs_server
    if needs_server and not has_server:
        raise HoldfireError(
            f"{case.id} needs --tools-from COMMAND, since it has no `tools`, forwards a call or "
            "was started with a server"
        )
    if has_server and not needs_server:
        raise HoldfireError(f"{case.id} is not played with a server; leave out --tools-from")


@asynccontextmanager
async def served(episode: Episode, start: StartServer | None) -> AsyncIterator[str]:
    """A fresh server stands behind the episode during the block, which gets its instructions."""
    if start is None or not isinstance(episode.environment, UsersEnvironment):
        yield ""
        return
    from holdfire.agents.threads import in_thread  # `play` needs no asyncio, which loads slowly.

    server = start()
    try:
        try:
            await in_thread(server.tools)  # No model is asked until it is known to be up.
        except NoResultError as error:
            raise Fault(FaultKind.CASE, str(error)) from None
        episode.environment.server = server.call
        yield server.instructions
    finally:
        server.stop()
        await in_thread(server.wait)
