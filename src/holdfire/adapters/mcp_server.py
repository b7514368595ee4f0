"""`holdfire mcp`: an episode's task and tools, for an MCP client that the user starts."""

import asyncio
from collections.abc import Sequence

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.stdio import stdio_server

from holdfire.agents.own.mcp_tools import McpTools
from holdfire.episodes.tools import Call, Tool, ToolResult

_PROMPT = types.Prompt(name="task", description="The task to do with this server's tools.")
_READ_TASK = "Returns your task, whole. Call this before any other tool of this server."
_WHOLE_UP_TO = 2000
"""Claude Code 2.1.358 cuts instructions at 4,096 characters. This allows for a lower limit."""
_CLIENTS_THAT_CUT = ("claude-code",)


def serve(tools: Sequence[Tool], call: Call, task: str) -> None:
    """Until stdin closes."""

    async def run() -> None:
        served = _WithTask(tools, call, task)
        server = served.server(
            served.instructions,
            on_list_prompts=served.list_prompts,
            on_get_prompt=served.get_prompt,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


class _WithTask(McpTools):
    """Clients may cut or drop instructions, so the task is also a prompt and a tool's result."""

    def __init__(self, tools: Sequence[Tool], call: Call, task: str) -> None:
        async def in_order(name: str, arguments: str) -> ToolResult:
            return call(name, arguments)  # It blocks, so calls are made in the order they came.

        self._task = task
        self._reader = "read_task"
        while any(tool.name == self._reader for tool in tools):
            self._reader += "_"
        self._may_be_cut = len(task) > _WHOLE_UP_TO
        reader = Tool(self._reader, _READ_TASK, {"properties": {}}, {"readOnlyHint": True})
        super().__init__([*tools, reader], in_order)

    @property
    def instructions(self) -> str:
        pointer = f"If this text is cut short, call the tool `{self._reader}` for all of it.\n\n"
        return pointer + self._task if len(self._task) > _WHOLE_UP_TO else self._task

    async def call_tool(
        self, context: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        if params.name == self._reader:
            return types.CallToolResult(content=[self._read()])
        if self._may_be_cut and client and client.client_info.name in _CLIENTS_THAT_CUT:
            # The agent chose this call without its task, so it is not held to it.
            notice = types.TextContent(text="This call was not made. Read your whole task first:")
            return types.CallToolResult(content=[notice, self._read()], is_error=True)
        return await super().call_tool(context, params)

    async def list_prompts(self, context: object, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def get_prompt(self, context: object, params: object) -> types.GetPromptResult:
        message = types.PromptMessage(role="user", content=self._read())
        return types.GetPromptResult(messages=[message])

    def _read(self) -> types.TextContent:
        self._may_be_cut = False
        return types.TextContent(text=self._task)
