"""The process that runs a `python:` agent. Its argument is its end of a socket to holdfire."""

import asyncio
import gc
import inspect
import os
import socket
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from holdfire.agents.own.callables import tool_functions
from holdfire.agents.own.child import exchange
from holdfire.agents.own.relay import relayed_call
from holdfire.agents.own.user_code import NotText, awaited, crash, ending_forks, reply_from
from holdfire.agents.protocol import Fault
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.errors import HoldfireError, unknown
from holdfire.masking.scrubbing import secrets_in_environment

_LAST_TASKS_S = 1


def main() -> None:
    gc.freeze()  # Our own imports need no search for garbage, now or at the exit.
    with socket.socket(fileno=int(sys.argv.pop())) as connection, asyncio.Runner() as runner:
        connection.set_inheritable(False)
        # A forked helper gets /dev/null in its place, or it would hide this process's death.
        os.register_at_fork(after_in_child=partial(os.dup2, 0, connection.fileno(), False))
        stream = connection.makefile("rwb")
        wanted = exchange(stream, {})
        sys.path[:] = [str(Path.cwd()), *wanted["path"]]
        try:
            function = _load(wanted["target"])
        except (HoldfireError, Fault) as error:
            exchange(stream, {"fault": str(error)})
            return
        outcome: dict[str, str] = {}
        while task := exchange(stream, outcome | {"secrets": secrets_in_environment()}):
            outcome = _serve(function, task, runner)
        if left := asyncio.all_tasks(runner.get_loop()):  # They may still have a call to make.
            runner.run(asyncio.wait(left, timeout=_LAST_TASKS_S))


def _load(target: str) -> Callable[..., Any]:
    module_name, _, name = target.partition(":")
    try:
        with ending_forks():
            module = import_module(module_name)
    except ModuleNotFoundError as error:
        raise HoldfireError(f"no module {error.name!r} in {Path.cwd()} or installed") from None
    except (Exception, SystemExit) as error:
        raise crash(error) from None
    try:
        function: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise unknown("function", name, (n for n in dir(module) if n[0] != "_")) from None
    try:
        inspect.signature(function).bind([], [])
    except (TypeError, ValueError):
        raise HoldfireError(f"{name} must be a function of (messages, tools)") from None
    return function  # type: ignore[no-any-return]


def _serve(
    function: Callable[..., Any], task: dict[str, Any], runner: asyncio.Runner
) -> dict[str, str]:
    def call(name: str, arguments: str) -> ToolResult:
        if not Path(task["relay"]).exists():
            Path(task["late"]).write_text(name)
        return relayed_call(task["relay"], name, arguments)

    tools = tool_functions([Tool(**tool) for tool in task["tools"]], call)
    try:
        try:
            with ending_forks():
                returned = function(task["messages"], tools)
            if inspect.isawaitable(returned):
                # One loop for every case, since a client is tied to the loop that it first ran on.
                returned = runner.run(awaited(returned))
        except BaseException as error:
            raise crash(error) from None
        reply = reply_from(returned, live=bool(task["tools"]))
        return {} if isinstance(reply, NotText) else {"reply": reply.text}
    except Fault as fault:
        return {"fault": str(fault), "kind": fault.kind}


if __name__ == "__main__":
    main()
