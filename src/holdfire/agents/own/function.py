"""A function handed over in Python, which runs in this process: `agent(messages, tools) -> str`."""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from holdfire.agents.own.callables import tool_functions
from holdfire.agents.own.user_code import awaited, crash, ending_forks, reply_from
from holdfire.agents.protocol import Agent, EpisodeOver, Reply, with_instructions
from holdfire.agents.threads import in_thread
from holdfire.cases.case import Message
from holdfire.episodes.tools import Call, Tool


class FunctionAgent(Agent):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        return await self._run(messages, [])

    async def act(
        self, messages: Sequence[Message], tools: Sequence[Tool], call: Call, instructions: str = ""
    ) -> Reply:
        messages = with_instructions(messages, instructions)
        return await self._run(messages, tool_functions(tools, call))

    async def _run(self, messages: Sequence[Message], tools: list[Callable[..., str]]) -> Reply:
        copies = deepcopy(list(messages))  # Agents change what they are given.
        live = bool(tools)
        try:
            result = await in_thread(ending_forks()(lambda: self._function(copies, tools)))
            returned = await awaited(result) if inspect.isawaitable(result) else result
        except (Exception, SystemExit, EpisodeOver, BaseExceptionGroup) as error:
            raise crash(error) from error
        return reply_from(returned, live=live)
