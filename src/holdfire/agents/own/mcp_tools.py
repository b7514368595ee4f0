"""An episode's tools as an MCP server, for `cmd:` agents and for `holdfire mcp`."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server

from holdfire.agents.hosted.tool_forms import with_plain_top
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.traces.structured import structured
from holdfire.version import __version__

AsyncCall = Callable[[str, str], Awaitable[ToolResult]]


class McpTools:
    def __init__(self, tools: Sequence[Tool], call: AsyncCall) -> None:
        self.were_offered = False
        """Whether a client has listed the tools, or has called one."""
        self._tools = {tool.name: tool for tool in tools}
        self._call = call

    def server(self, instructions: str, **handlers: Any) -> Server[object]:
        return Server(
            "holdfire",
            version=__version__,
            instructions=instructions or None,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
            **handlers,
        )

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        listed = types.ListToolsResult(tools=list(map(_listed, self._tools.values())))
        self.were_offered = True
        return listed

    async def call_tool(
        self, context: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self.were_offered = True
        arguments = json.dumps(params.arguments or {}, ensure_ascii=False)
        text, is_error = await self._call(params.name, arguments)
        text = text.encode(errors="replace").decode()  # The SDK cannot write a lone surrogate.
        result = types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
        tool = self._tools.get(params.name)
        if tool and tool.output_schema and not is_error:
            if (data := structured(tool, text)) is None:
                result.is_error = (
                    True  # Only an error may come without it, as at the episode's end.
                )
            else:
                result.structured_content = data
        return result


def _listed(tool: Tool) -> types.Tool:
    tool = with_plain_top(tool)  # Claude Code would keep it from its model, and say nothing.
    fields = {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": _as_mcp_schema(tool.parameters),
        "outputSchema": tool.output_schema and _as_mcp_schema(tool.output_schema),
        "annotations": tool.annotations or None,
    }
    return types.Tool.model_validate(
        {key: each for key, each in fields.items() if each is not None}
    )


def _as_mcp_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """The same schema, with `type` stated and no property that is only `true` or `false`.

    MCP asks for both, and a client rejects the whole listing for one tool that lacks either.
    """
    spelt_out = schema | {"type": "object"}
    if "properties" in schema:
        spelt_out["properties"] = {
            key: {} if inner is True else {"not": {}} if inner is False else inner
            for key, inner in schema["properties"].items()
        }
    return spelt_out
