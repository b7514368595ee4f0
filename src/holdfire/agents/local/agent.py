"""`hf:REPO_OR_FOLDER`: an open model that runs in this process, in a thread of its own."""

import asyncio
import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from holdfire.agents.history import errors_in_text, later_system_as_user, system_as_user, unflagged
from holdfire.agents.local.tools import call_entry, for_template, read_turn
from holdfire.agents.protocol import Agent, Conversation, Fault, FaultKind, Reply, Settings
from holdfire.agents.threads import in_thread
from holdfire.cases.case import Message
from holdfire.episodes.tools import Tool, ToolCall, ToolResult
from holdfire.errors import missing_extra

if TYPE_CHECKING:
    from holdfire.agents.local.batch import Generation
    from holdfire.agents.local.model import LocalModel

_ONE_LOAD = threading.Lock()  # Loading changes torch's global defaults while it lasts.


def open_local(name: str, settings: Settings) -> "LocalAgent":
    """Nothing is imported, downloaded or loaded until the first question."""
    if not all(map(find_spec, ("torch", "transformers", "psutil"))):
        raise missing_extra("hf", f"hf:{name}")
    return LocalAgent(name, settings)


class LocalAgent(Agent):
    own_pace = True
    """A question waits for loading and for its turn, so no timeout applies."""
    concurrency = 256
    """A long queue costs nothing, and lets the batch find prompts with the same prefix."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._settings = settings
        self._model: asyncio.Future[LocalModel] | None = None
        self._worker = ThreadPoolExecutor(1)
        self._driver: asyncio.Task[None] | None = None
        self._arrived: list[Generation] = []
        self._awaited: dict[Generation, asyncio.Future[None]] = {}

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        reply, _ = await self.complete((await self.loaded()).render(self.history_of(messages)))
        return reply

    def converse(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Conversation:
        return _LocalConversation(self, messages, tools)

    async def aclose(self) -> None:
        for pending in (self._driver, self._model, *self._awaited.values()):
            if pending:
                pending.cancel()
        self._driver = self._model = None
        self._worker.shutdown(wait=False)

    def history_of(self, messages: Sequence[Message]) -> list[dict[str, Any]]:
        """Chat templates have no flag for an error, and many drop or refuse a later system text."""
        placed = system_as_user if self._settings.system_as_user else later_system_as_user
        return for_template(errors_in_text(placed(messages)))

    async def loaded(self) -> "LocalModel":
        if self._model is None:
            self._model = in_thread(self._load)  # Ctrl-C does not wait for a download.
        return await asyncio.shield(self._model)

    async def complete(self, prompt: str) -> tuple[Reply, list[int]]:
        """The reply, and its tokens."""
        model = await self.loaded()
        generation = model.generation(prompt)
        self._arrived.append(generation)
        self._awaited[generation] = asyncio.get_running_loop().create_future()
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive(model))
        try:
            await self._awaited[generation]
        finally:
            generation.abandoned = True
            del self._awaited[generation]
        return model.reply(prompt, generation), generation.output

    def _load(self) -> "LocalModel":
        with _ONE_LOAD:
            from holdfire.agents.local.model import LocalModel

            return LocalModel(self._name, self._settings)

    async def _drive(self, model: "LocalModel") -> None:
        """Step the batch until all replies are done. New prompts join it between steps."""
        while self._awaited:
            model.batch.waiting += self._arrived
            self._arrived = []
            failure = None
            try:
                await asyncio.get_running_loop().run_in_executor(self._worker, model.batch.step)
            except Exception as error:  # Most often a lack of memory, which would recur.
                cause = str(error).strip().partition("\n")[0]
                failure = f"hf:{self._name} cannot run: {type(error).__name__}: {cause}"
            for generation, future in self._awaited.items():
                if failure and not future.done():
                    future.set_exception(Fault(FaultKind.CONFIGURATION, failure))
                elif generation.over and not future.done():
                    future.set_result(None)


class _LocalConversation:
    """An episode's history, which the model's chat template turns into each prompt."""

    def __init__(
        self, agent: LocalAgent, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> None:
        self._agent = agent
        self._history = agent.history_of(messages)
        self._tools = [{"type": "function", "function": tool.as_function()} for tool in tools]

    async def send(self) -> Reply:
        model = await self._agent.loaded()
        prompt = model.render_with_tools(self._history, self._tools)
        reply, tokens = await self._agent.complete(prompt)
        content, written = read_turn(model.tokenizer, self._tools, prompt, tokens, reply.text)
        entries = [call_entry(len(self._history), n, *call) for n, call in enumerate(written)]
        calls = (
            ToolCall(entry["id"], name, _as_text(arguments))
            for entry, (name, arguments) in zip(entries, written, strict=True)
        )
        turn = {"role": "assistant", "content": content}
        self._history.append({**turn, "tool_calls": entries} if entries else turn)
        return replace(reply, text=content, tool_calls=tuple(calls))

    def add_results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> None:
        self._history += [
            {
                "role": "tool",
                "tool_call_id": call.id,
                "name": call.name,
                "content": unflagged(given),
            }
            for call, given in results
        ]

    def add_user(self, text: str) -> None:
        self._history.append({"role": "user", "content": text})


def _as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
