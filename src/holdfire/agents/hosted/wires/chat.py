"""Chat Completions, as vLLM, llama.cpp, Ollama and gateways speak it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from holdfire.agents.hosted.error_wording import CALL_WITHHELD
from holdfire.agents.hosted.wires.wire import (
    WITHHELD_CALL,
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
from holdfire.agents.protocol import Finish, Reply, Usage
from holdfire.episodes.tools import Tool, ToolCall, ToolResult

if TYPE_CHECKING:
    from openai.types import ReasoningEffort
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
}
_SERVER_GAVE_UP = ("error", "abort", "insufficient_system_resource")
# Mistral rejects an empty turn. It also rejects a user's message right after a tool's result, and
# many chat templates two user messages in a row, so the turn cannot be left out either.
_NO_REPLY = "(no reply)"
_REASONING = (
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
    "provider_specific_fields",
)


class ChatCompletions(Wire):
    _limit_field = "max_tokens"
    """Most servers know only this name, and some models only its successor."""

    def route(self, base_url: str) -> str:
        return base_url.removesuffix("/chat/completions") + "/chat/completions"

    def request(self, history: list[Any], tools: Sequence[Tool]) -> Json:
        body: CompletionCreateParamsBase = {
            "model": self.model,
            "messages": history,
            "tools": [
                {
                    "type": "function",
                    "function": {
                        "name": t.name,
                        "description": t.description,
                        "parameters": t.parameters,
                    },
                }
                for t in tools
            ],
            "temperature": self.settings.temperature,
            "reasoning_effort": cast("ReasoningEffort", self.settings.reasoning_effort),
        }
        return given(**body, **{self._limit_field: self.settings.max_tokens})

    def adapt(self, request: Json, complaint: str) -> bool:
        if "max_tokens" not in request or "max_completion_tokens" not in complaint:
            return False
        self._limit_field = "max_completion_tokens"
        return True

    def read(self, payload: Json) -> tuple[Reply, list[Json]]:
        choice = payload["choices"][0]
        reason = text_of(choice.get("finish_reason")).lower().partition(":")[0]  # Gemini adds why.
        message = choice.get("message") or {}
        finish = "filtered" if message.get("refusal") else _FINISHES.get(reason, "stop")
        calls = [_call(entry) for entry in message.get("tool_calls") or ()]
        content = message.get("content") or ""
        # An empty reply counts as the model's only if the server says that the turn ended.
        ended = content or calls or finish != "stop" or (message and reason)
        text, asked = _text(content), tuple(call for call, _ in calls)
        if not calls and _withheld_a_call(choice, text):
            asked = (WITHHELD_CALL,)
        elif choice.get("error") or reason in _SERVER_GAVE_UP or not ended:
            raise ValueError("the model did not finish its turn")
        if "finish_reason" in choice and not reason and finish == "stop":
            require_whole(text, asked)
        turn = given(
            role="assistant",
            content=content if calls or text.strip() else _NO_REPLY,
            tool_calls=[entry for _, entry in calls],
            **{name: message.get(name) for name in _REASONING},
        )
        served, usage = text_of(payload.get("model")), _usage(payload.get("usage"))
        return Reply(text, finish, served, usage, asked, _reasoning(message)), [turn]

    def empty_turn(self) -> list[Json]:
        return [self.message("assistant", _NO_REPLY)]

    def calling(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        entries = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in calls
        ]
        return [{"role": "assistant", "content": text, "tool_calls": entries}]

    def results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> list[Json]:
        return [
            {"role": "tool", "tool_call_id": call.id, "content": result.text}
            for call, result in results
        ]


def _withheld_a_call(choice: Json, text: str) -> bool:
    reason = choice.get("finish_reason")
    if reason == "tool_calls":  # Some servers say so of any turn, if tools were offered.
        return not text.strip()
    if reason == "function_call" or (choice.get("message") or {}).get("function_call"):
        return True  # The call is in an old field, which is not read.
    return bool(CALL_WITHHELD.search(f"{reason} {choice.get('native_finish_reason')}"))


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(p["text"] for p in content if p.get("type", "text") in ("text", "output_text"))


def _reasoning(message: Json) -> str:
    """Servers give it in different places, and some in several at once."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return (
        text_of(message.get("reasoning_content"))
        or text_of(message.get("reasoning"))
        or texts_in(message.get("reasoning_details"), "text", "summary")
        or texts_in(message.get("thinking_blocks") or parts, "thinking")
        or "".join(texts_in(part.get("thinking"), "text") for part in parts)
    )


def _call(entry: Json) -> tuple[ToolCall, Json]:
    """The call, and its entry in the history."""
    function = entry["function"]
    call = tool_call(
        text_of(entry.get("id")) or new_call_id(), function.get("name"), function.get("arguments")
    )
    function = {**function, "name": call.name, "arguments": valid_arguments(call.arguments)}
    return call, {**entry, "id": call.id, "type": "function", "function": function}


def _usage(usage: object) -> Usage:
    return Usage(
        count(usage, "prompt_tokens"),
        output_tokens(usage, "prompt_tokens", "completion_tokens"),
        count(usage, "prompt_tokens_details", "cached_tokens") or 0,
        count(usage, "prompt_tokens_details", "cache_write_tokens") or 0,
    )
