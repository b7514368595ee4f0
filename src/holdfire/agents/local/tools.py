"""Tool calls as an open model's chat template takes them, and as the model writes them."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from holdfire.cases.case import Message
from holdfire.episodes.arguments import parse_object
from holdfire.grading.reasoning import drop_reasoning

_TAGGED_CALL = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.S)
_NAME = re.compile(r'"name"\s*:\s*"([^"\\]+)"')

WrittenCall = tuple[str, Any]
"""A call's name, and its arguments: an object, or text if they are not JSON."""


def call_entry(turn: int, number: int, name: str, arguments: Any) -> dict[str, Any]:
    """Its id has nine letters and digits, as Mistral's templates demand."""
    function = {"name": name, "arguments": arguments}
    return {"id": f"c{turn:04}{number:04}", "type": "function", "function": function}


def for_template(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Templates take a call's arguments as an object, and some need a result's tool by name."""
    history: list[dict[str, Any]] = []
    results: dict[str | None, dict[str, str]] = {}
    for turn, message in enumerate(messages):
        entries = []
        for number, call in enumerate(message.get("tool_calls", ())):
            name, text = call["function"]["name"], call["function"]["arguments"]
            given = parse_object(text)
            entries.append(call_entry(turn, number, name, text if given is None else given))
            results[call["id"]] = {"tool_call_id": entries[-1]["id"], "name": name}
        changes = {"tool_calls": entries} if entries else results.get(message.get("tool_call_id"))
        history.append({**message, **(changes or {})})
    return history


def calls_as_text(history: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """For a template that shows only a turn's text: the calls in it, as the model writes them."""

    def written(turn: Mapping[str, Any]) -> Mapping[str, Any]:
        calls = (json.dumps(call["function"], ensure_ascii=False) for call in turn["tool_calls"])
        parts = [turn.get("content"), *(f"<tool_call>\n{call}\n</tool_call>" for call in calls)]
        return {"role": "assistant", "content": "\n".join(filter(None, parts))}

    return [written(turn) if turn.get("tool_calls") else turn for turn in history]


def tags_calls(tokenizer: Any) -> bool:
    template = str(tokenizer.chat_template)
    # Some templates put XML inside the same tags.
    return "<tool_call>" in template and not re.search("<function=|<arg_key>", template)


def can_read_calls(tokenizer: Any) -> bool:
    return tags_calls(tokenizer) or bool(getattr(tokenizer, "response_template", None))


def read_turn(
    tokenizer: Any, tools: Sequence[Any], prompt: str, tokens: list[int], text: str
) -> tuple[str, list[WrittenCall]]:
    """The turn's text and calls, by the model's own response template if it has one."""
    if not getattr(tokenizer, "response_template", None):
        # JSON in <tool_call> tags, as Hermes, Qwen and SmolLM3 write it.
        parts = _TAGGED_CALL.split(drop_reasoning(text))
        return "".join(parts[::2]).strip(), [_tagged_call(body) for body in parts[1::2]]
    try:
        written = tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        turn = tokenizer.parse_response(written, prefix=prompt, tools=tools)
        functions = [call["function"] for call in turn.get("tool_calls") or ()]
        return turn.get("content") or "", [(f["name"], f["arguments"]) for f in functions]
    except (ValueError, KeyError, TypeError):  # The model broke its own format.
        return text, []


def _tagged_call(body: str) -> WrittenCall:
    try:
        call = json.loads(body)
        return str(call["name"]), call.get("arguments", {})
    except (ValueError, KeyError, TypeError, RecursionError):
        name = _NAME.search(body)
        return name[1] if name else "", body.strip()
