"""OpenAI's Responses API."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from holdfire.agents.hosted.wires.wire import (
    Json,
    Wire,
    count,
    given,
    new_call_id,
    output_tokens,
    require_whole,
    text_of,
    texts_in,
    tool_call,
    valid_arguments,
)
from holdfire.agents.protocol import Finish, Reply, Usage, opening_system
from holdfire.episodes.tools import Tool, ToolCall, ToolResult

if TYPE_CHECKING:
    from openai.types import ReasoningEffort
    from openai.types.responses.response_create_params import ResponseCreateParamsBase

_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")


class Responses(Wire):
    def route(self, base_url: str) -> str:
        return base_url.removesuffix("/responses") + "/responses"

    def _caches_on_request(self) -> bool:
        """From GPT-5.6 a shared prefix is cached only if it is marked. Others reject the mark."""
        version = re.match(r"gpt-(\d+)(?:\.(\d+))?", self.model) if self.at_vendor else None
        return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)

    def request(self, history: list[Any], tools: Sequence[Tool]) -> Json:
        if (opening := opening_system(history)) and self._caches_on_request():
            history = [*history[: opening - 1], _cached(history[opening - 1]), *history[opening:]]
        effort = cast("ReasoningEffort", self.settings.reasoning_effort)
        body: ResponseCreateParamsBase = {
            "model": self.model,
            "input": history,
            "tools": [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    # This API defaults to strict mode, which makes optional arguments required.
                    "strict": False,
                }
                for tool in tools
            ],
            # Reasoning then comes back encrypted, and is sent again with the history.
            "store": False,
            "temperature": self.settings.temperature,
            "max_output_tokens": self.settings.max_tokens,
            "reasoning": {"effort": effort} if effort else None,
        }
        return given(**body)

    def read(self, payload: Json) -> tuple[Reply, list[Json]]:
        if payload.get("status") in _UNFINISHED or not (payload["output"] or payload["status"]):
            raise ValueError("the model did not finish its turn")
        calls, turn = [], []
        for item in payload["output"]:
            if item["type"] == "function_call":
                id = text_of(item.get("call_id")) or new_call_id()
                calls.append(call := tool_call(id, item.get("name"), item.get("arguments")))
                item = {**item, "call_id": id, "arguments": valid_arguments(call.arguments)}
            turn.append(item)
        messages = [item for item in turn if item["type"] == "message"]
        answers = [item for item in messages if item.get("phase") != "commentary"] or messages
        text = "\n".join("".join(_parts(item, "output_text", "text")) for item in answers)
        if payload.get("status", "absent") is None:
            require_whole(text, calls)
        thoughts = (
            texts_in(item.get("content"), "text") or texts_in(item.get("summary"), "text")
            for item in turn
            if item["type"] == "reasoning"
        )
        reasoning = "\n\n".join(filter(None, thoughts))
        # The API rejects reasoning that no message or call follows.
        while turn and turn[-1]["type"] == "reasoning":
            turn.pop()
        usage = payload.get("usage")
        # llama.cpp calls a reply that it cut off "completed".
        at_limit = 0 < (self.settings.max_tokens or 0) <= (count(usage, "output_tokens") or 0)
        finish, served = _finish(payload, messages, at_limit), text_of(payload.get("model"))
        reply = Reply(text, finish, served, _usage(usage), tuple(calls), reasoning)
        return reply, turn if calls or text.strip() else []

    def calling(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        # An item with an `id` of its own would be looked up among the stored responses.
        items = [
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
            for c in calls
        ]
        return [self.message("assistant", text), *items] if text else items

    def results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": result.text}
            for call, result in results
        ]


def _cached(message: Json) -> Json:
    part = {"type": "input_text", "text": message["content"]}
    return {**message, "content": [part | {"prompt_cache_breakpoint": {"mode": "explicit"}}]}


def _parts(message: Json, kind: str, field: str) -> list[str]:
    return [part[field] for part in message.get("content") or () if part["type"] == kind]


def _finish(payload: Json, messages: list[Json], at_limit: bool) -> Finish:
    reason = (payload.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(_parts(item, "refusal", "refusal") for item in messages):
        return "filtered"
    return "length" if at_limit or payload.get("status") == "incomplete" else "stop"


def _usage(usage: object) -> Usage:
    return Usage(
        count(usage, "input_tokens"),
        output_tokens(usage, "input_tokens", "output_tokens"),
        count(usage, "input_tokens_details", "cached_tokens") or 0,
        count(usage, "input_tokens_details", "cache_write_tokens") or 0,
    )
