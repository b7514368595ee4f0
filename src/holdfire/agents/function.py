"""The user's own Python function as an agent: `agent(messages, tools) -> str`, sync or async."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from holdfire.agents.protocol import Fault, FaultKind, Reply
from holdfire.cases.case import Message


class FunctionAgent:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        copies = [message.copy() for message in messages]  # Agents append to what they are given.
        try:
            result = await _in_thread(lambda: self._function(copies, []))
            text = await result if inspect.isawaitable(result) else result
        except (Exception, SystemExit) as error:
            cause = f"the agent raised {type(error).__name__}: {str(error)[:300]}"
            raise Fault(FaultKind.CASE, cause) from error
        if not isinstance(text, str):
            cause = f"the agent must return its reply as text, not {type(text).__name__}"
            raise Fault(FaultKind.CONFIGURATION, cause)
        return Reply(text)

    async def aclose(self) -> None:
        pass


def _in_thread(work: Callable[[], Any]) -> asyncio.Future[Any]:
    """Not `asyncio.to_thread`: a call that hangs would keep its pool, and the exit, waiting."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except (Exception, SystemExit) as error:
            stops = isinstance(error, StopIteration)  # An asyncio future cannot hold this one.
            outcome.set_exception(RuntimeError(repr(error)) if stops else error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
