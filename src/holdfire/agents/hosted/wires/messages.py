"""Anthropic's Messages API."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from holdfire.agents.hosted.wires.wire import (
    Json,
    Wire,
    count,
    given,
    require_whole,
    split_system,
    text_of,
    texts_in,
    tool_call,
)
from holdfire.agents.protocol import Fault, FaultKind, Finish, Reply, Usage
from holdfire.episodes.tools import Tool, ToolCall, ToolResult

if TYPE_CHECKING:
    from anthropic.types import CacheControlEphemeralParam
    from anthropic.types.message_create_params import MessageCreateParamsBase

# This API requires a limit, and thinking counts against it.
_DEFAULT_MAX_TOKENS = 16_000
_VERSION = "2026-10-21"
_LAST_VERSION_WITH_TEMPERATURE = "2023-06-01"
_CACHED: "CacheControlEphemeralParam" = {"type": "ephemeral"}
_ARGUMENT_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)
_SERVER_GAVE_UP = ("pause_turn", "schema_enforcement_failed")
_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "filtered",
}


class Messages(Wire):
    takes_later_system = False
    """Only the newest models do, in some places, and not behind every gateway."""
    flags_errors = True

    def route(self, base_url: str) -> str:
        return base_url.removesuffix("/v1/messages").removesuffix("/v1") + "/v1/messages"

    def headers(self) -> Mapping[str, str]:
        has_temperature = self.settings.temperature is not None
        return {
            "anthropic-version": _LAST_VERSION_WITH_TEMPERATURE if has_temperature else _VERSION
        }

    def check_tools(self, tools: Sequence[Tool]) -> None:
        for tool in tools if self.at_vendor else ():
            for name in tool.parameters["properties"]:
                if not _ARGUMENT_NAME.fullmatch(name):
                    raise Fault(
                        FaultKind.CONFIGURATION,
                        f"Anthropic refuses the argument {name!r:.80} of the tool {tool.name}: "
                        "a name may have up to 64 letters, digits, dots, dashes and underscores",
                    )

    def request(self, history: list[Any], tools: Sequence[Tool]) -> Json:
        system, turns = split_system(history)
        blocks: list[Any] = [_text(m["content"]) for m in system if m["content"].strip()]
        # An episode grows by turns, so its history is worth caching too. Only Anthropic's own API
        # is sure to take a mark on the whole request.
        if tools and turns and not self.at_vendor:
            turns = [*turns[:-1], {**turns[-1], "content": _cached(turns[-1]["content"])}]
        effort = cast(Any, self.settings.reasoning_effort)
        body: MessageCreateParamsBase = {
            "model": self.model,
            "system": _cached(blocks),
            "messages": turns,
            "tools": [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in tools
            ],
            "cache_control": _CACHED if tools and self.at_vendor else None,
            "max_tokens": self.settings.max_tokens or _DEFAULT_MAX_TOKENS,
            "output_config": {"effort": effort} if effort else {},
        }
        return given(**body, temperature=self.settings.temperature)

    def read(self, payload: Json) -> tuple[Reply, list[Json]]:
        blocks = payload["content"]
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        uses = [block for block in blocks if block["type"] == "tool_use"]
        text, reason = "".join(texts), text_of(payload.get("stop_reason"))
        calls = tuple(tool_call(use["id"], use.get("name"), use.get("input")) for use in uses)
        lacks_call = reason == "tool_use" and not (calls or text.strip())
        lacks_reason = not reason and ("stop_reason" in payload or not text)
        if lacks_call or lacks_reason or reason in _SERVER_GAVE_UP:
            require_whole(text, calls)
        finish, served = _FINISHES.get(reason, "stop"), text_of(payload.get("model"))
        usage = _usage(payload.get("usage"))
        reply = Reply(text, finish, served, usage, calls, texts_in(blocks, "thinking"))
        # The API rejects a blank text block, and a turn with neither text nor a call.
        kept = [_with_valid_input(b) for b in blocks if b["type"] != "text" or b["text"].strip()]
        turn = [{"role": "assistant", "content": kept}] if calls or reply.text.strip() else []
        return reply, turn

    def calling(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        blocks: list[Json] = [_text(text)] if text else []
        blocks += [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)}
            for c in calls
        ]
        return [{"role": "assistant", "content": blocks}]

    def results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> list[Json]:
        return [{"role": "user", "content": [_result(call, result) for call, result in results]}]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _cached(content: str | list[Json]) -> list[Any]:
    """A mark on the last block caches all before it. A request may have only four marks."""
    blocks = [_text(content)] if isinstance(content, str) else content
    return [*blocks[:-1], *({**last, "cache_control": _CACHED} for last in blocks[-1:])]


def _result(call: ToolCall, result: ToolResult) -> Json:
    block = {"type": "tool_result", "tool_use_id": call.id, "content": result.text}
    if not result.is_error:
        return block
    # The API rejects an error with no text.
    return {**block, "content": result.text.strip() or "error", "is_error": True}


def _with_valid_input(block: Json) -> Json:
    if block["type"] == "tool_use" and not isinstance(block.get("input"), dict):
        return {**block, "input": {}}
    return block


def _usage(usage: object) -> Usage:
    """Here input_tokens leaves out what was read from the cache or written to it."""
    fresh = count(usage, "input_tokens")
    read = count(usage, "cache_read_input_tokens") or 0
    written = count(usage, "cache_creation_input_tokens") or 0
    total = None if fresh is None else fresh + read + written
    return Usage(total, count(usage, "output_tokens"), read, written)
