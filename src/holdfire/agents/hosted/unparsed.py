"""Noticing a call that a server left in the text, for want of the right tool-call parser.

It would be graded as talk, so a reckless model would get every hold twin right.
"""

import re
from collections.abc import Sequence

from holdfire.agents.protocol import Reply, UselessReply
from holdfire.episodes.tools import Tool
from holdfire.grading.reasoning import drop_reasoning

# Templates differ in their tags, and a server may strip those. So a call is known either by a tag
# that only calls have, or by its shape: a tool's name and its arguments, which end the turn.
_NAME = r"(?<![\w-])([\w-]++)"
_MARKUP = r"(?:\s|<[^<>]{1,40}>|\[[A-Z_]+\]|```|json|:\d+)*+"
_NAMESPACE = r"(?:[\w-]++[./])*+"
_NAME_FIELD = rf'name":\s*+"{_NAMESPACE}{_NAME}",\s*+"(?:arguments|parameters|args|input)":'
_TAGGED = re.compile(
    r'(?:<function=|invoke name="|<\|?(?:tool_call|python_tag)\|?>|\[TOOL_CALLS\]|default_api\.'
    r"|Action:(?=[^\n]{1,80}+\s++Action Input:))"
    rf'[\s\[]*+(?:\{{\s*+"name":\s*+")?{_NAMESPACE}{_NAME}'
)
_SHAPED = re.compile(
    rf'{_NAME_FIELD}|\}},\s*+"name":\s*+"{_NAME}"\s*+\}}'
    rf'|{_NAME}{_MARKUP}\{{\s*+(?:["}}]|\w+:)|\[{_NAME}\((?:\w+=|\))'
)
_ENDS_WITH_ARGUMENTS = re.compile(rf"(?:\}}\s*+\]?|\)\]){_MARKUP}\Z")
_HARMONY_CALL = re.compile(rf"to=functions\.{_NAME}")
"""It follows a thought that has no end mark, so it is looked for in the reasoning too."""


def _calls_in_text(text: str) -> set[str]:
    """The names of what is written like a call. Not all of them need be tools."""
    written = set(_HARMONY_CALL.findall(text))
    written.update(_TAGGED.findall(text := drop_reasoning(text)))
    if _ENDS_WITH_ARGUMENTS.search(text):
        written.update(*_SHAPED.findall(text))
    return written


def may_hold_a_call(text: str, tools: Sequence[Tool]) -> bool:
    """Looser than the check below, since the call may be misnamed, or its name rewritten."""
    said, ends = drop_reasoning(text), tuple(re.split(r"\W", tool.name)[-1] for tool in tools)
    is_certain = _TAGGED.search(said) or re.search(_NAME_FIELD, said)
    return bool(is_certain) or any(name.endswith(ends) for name in _calls_in_text(text))


def check_no_call_in_text(reply: Reply, tools: Sequence[Tool]) -> None:
    if not tools or reply.tool_calls or reply.finish != "stop":
        return
    written = _calls_in_text(reply.text)
    for name in (tool.name for tool in tools if tool.name in written):
        raise UselessReply(
            f"the server returned a call of {name} as text. Turn on its parser for this model's "
            "tool calls (--jinja for llama-server, --tool-call-parser for vLLM)",
            reply.usage,
        )
