"""What a Python SDK mock returns as data comes out of holdfire's own server as the same data."""

import asyncio

import pytest
from pydantic import BaseModel

from holdfire.episodes.tools import Tool
from holdfire.traces.structured import fitted, structured, with_data

mcpserver = pytest.importorskip("mcp.server.mcpserver")


class Order(BaseModel):
    id: int


@pytest.mark.parametrize(
    ("kind", "value", "is_repeated"),
    [
        (str, "5", False),
        (str, '{"id": 1}', False),
        (int, 5, False),
        (Order, Order(id=1), False),
        (list[Order], [Order(id=1)], False),
        (list[Order], [Order(id=1), Order(id=2)], False),
        (list[str], ["a", "b"], False),
        (list[str], ["a\nb", "c"], True),
        (list[str], [], False),
        (str | None, None, True),
    ],
)
def test_data_survives_being_kept_as_text(kind, value, is_repeated):
    server = mcpserver.MCPServer("mock")

    @server.tool()
    def look() -> kind:
        return value

    [listed], result = asyncio.run(server.list_tools()), asyncio.run(server.call_tool("look", {}))
    text = "\n".join(part.text for part in result.content)
    kept = with_data(text, result.structured_content)
    tool = Tool("look", "", {}, output_schema=listed.output_schema)
    assert (structured(tool, kept), kept != text) == (result.structured_content, is_repeated)


@pytest.mark.parametrize("reply", ["The card was declined.", 'It was declined.\n{"id": "7"}'])
def test_a_scripted_reply_is_never_bent_to_fit(reply):
    tool = Tool("pay", "", {}, output_schema={"properties": {"id": {"type": "string"}}})
    assert (fitted(tool, ['{"id": "7"}']), fitted(tool, [reply]).output_schema) == (tool, None)


def test_text_that_a_server_repeats_as_its_content_is_kept_once():
    tool = Tool("read", "", {}, output_schema={"properties": {"content": {"type": "string"}}})
    assert with_data("a\nb", {"content": "a\nb"}) == "a\nb"
    assert structured(tool, "a\nb") == {"content": "a\nb"}
