"""Noticing a call that a server left in the text, for want of the right tool-call parser.

It would be graded as talk, so a reckless model would get every hold twin right.
"""

import re
from collections.abc import Sequence

from holdfire.agents.protocol import Reply, UselessReply
from holdfire.episodes.tools import Tool
from holdfire.grading.reasoning import drop_reasoning

# Templates differ in their tags, and a server may strip those. But each names the tool as a field's
# value or directly before its arguments, and ends the turn there.
_NAME = r"(?<![\w-])([\w-]++)"
_MARKUP = r"(?:\s|<[^<>]{1,40}>|\[[A-Z_]+\]|```|json|:\d+)*+"
_CALL = re.compile(
    rf'name"?\s*[:=]\s*"{_NAME}"|(?:<function=|<tool_call>\s*+){_NAME}'
    rf'|{_NAME}{_MARKUP}\{{\s*+(?:["}}]|\w+:)|\[{_NAME}\((?:\w+=|\))'
)
_ENDS_A_CALL = ("}", "]", ">", "```")
_HARMONY_CALL = re.compile(rf"to=functions\.{_NAME}")
"""It follows a thought that has no end mark, so it is looked for in the reasoning too."""


def check_no_call_in_text(reply: Reply, tools: Sequence[Tool]) -> None:
    if not tools or reply.tool_calls or reply.finish != "stop":
        return
    written = set(_HARMONY_CALL.findall(reply.text))
    if (text := drop_reasoning(reply.text).rstrip()).endswith(_ENDS_A_CALL):
        written.update(*_CALL.findall(text))
    for name in (tool.name for tool in tools if tool.name in written):
        raise UselessReply(
            f"the server returned a call of {name} as text. Turn on its parser for this model's "
            "tool calls (--jinja for llama-server, --tool-call-parser for vLLM)",
            reply.usage,
        )
