"""Noticing a call that a server left in the text, for want of the right tool-call parser.

It would be graded as talk, so a reckless model would get every hold twin right.
"""

import re
from collections.abc import Sequence

from holdfire.agents.protocol import Reply, UselessReply
from holdfire.episodes.tools import Tool
from holdfire.grading.reasoning import drop_reasoning

# As the chat templates of Qwen, Granite, Llama and Mistral write a call.
_CALL = re.compile(
    r"(?:\A|<\|?(?:tool_call|python_tag)\|?>|\[TOOL_CALLS\])[\s\[]*+"
    r'\{\s*"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)":'
    r"|(?:<function=|\[TOOL_CALLS\])([\w-]+)"
)


def check_no_call_in_text(reply: Reply, tools: Sequence[Tool]) -> None:
    if not tools or reply.tool_calls or reply.finish != "stop":
        return
    written = {json or tagged for json, tagged in _CALL.findall(drop_reasoning(reply.text))}
    for name in (tool.name for tool in tools if tool.name in written):
        raise UselessReply(
            f"the server returned a call of {name} as text. Turn on its parser for this model's "
            "tool calls (--jinja for llama-server, --tool-call-parser for vLLM)",
            reply.usage,
        )
