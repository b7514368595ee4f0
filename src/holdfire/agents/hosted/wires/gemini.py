"""Google's Gemini API (generateContent)."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from holdfire.agents.hosted.error_wording import CALL_WITHHELD
from holdfire.agents.hosted.wires.wire import (
    WITHHELD_CALL,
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
from holdfire.errors import HoldfireError

_FILTERS = (
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "MODEL_ARMOR",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
)
_FINISHES: dict[str, Finish] = {
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    **dict.fromkeys(_FILTERS, "filtered"),
}
# Gemini 3 rejects a turn whose first call is unsigned. Google documents this signature for calls
# that another model made.
_NO_SIGNATURE = "skip_thought_signature_validator"


class Gemini(Wire):
    takes_later_system = False
    flags_errors = True

    def route(self, base_url: str) -> str:
        if not re.fullmatch(r"[\w/:@-]+(\.[\w/:@-]+)*", self.model):
            raise HoldfireError(f"{self.model[:200]!r} cannot be the name of a Gemini model")
        version = "" if re.search(r"/v1(alpha|beta)?$", base_url) else "/v1beta"
        collection = "" if self.model.startswith(("models/", "tunedModels/")) else "models/"
        return f"{base_url}{version}/{collection}{self.model}:generateContent"

    def message(self, role: str, text: str) -> Json:
        return {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]}

    def request(self, history: list[Json], tools: Sequence[Tool]) -> Json:
        system, turns = split_system(history)
        functions = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in tools
        ]
        effort = self.settings.reasoning_effort
        body = given(
            systemInstruction=given(
                parts=[part for message in system for part in message["parts"]]
            ),
            contents=turns,
            tools=[{"functionDeclarations": functions}] if functions else None,
        )
        config = given(
            temperature=self.settings.temperature,
            maxOutputTokens=self.settings.max_tokens,
            thinkingConfig=given(thinkingLevel=effort and effort.upper()),
        )
        return {**body, "generationConfig": config}

    def read(self, payload: Json) -> tuple[Reply, list[Json]]:
        served, usage = text_of(payload.get("modelVersion")), _usage(payload.get("usageMetadata"))
        if (payload.get("promptFeedback") or {}).get("blockReason"):
            return Reply("", "filtered", served, replace(usage, output_tokens=0)), []
        candidate = payload["candidates"][0]
        reason = text_of(candidate.get("finishReason"))
        parts = (candidate.get("content") or {}).get("parts") or []
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        asked = [part["functionCall"] for part in parts if part.get("functionCall")]
        calls = tuple(
            tool_call(call.get("id"), call.get("name"), call.get("args")) for call in asked
        )
        if reason == "PUP_LIMITED_DISABLED":
            raise Fault(FaultKind.CONFIGURATION, f"Google has limited this account ({reason})")
        is_withheld = bool(CALL_WITHHELD.search(reason))
        if reason not in _FINISHES and not is_withheld:  # The server gave up.
            require_whole(text, calls)
        if not (text or calls) and usage.output_tokens is None:
            usage = replace(usage, output_tokens=0)
        turn = [{"role": "model", "parts": parts}] if text or calls else []
        if is_withheld and not calls:
            calls = (WITHHELD_CALL,)
        thoughts = texts_in([part for part in parts if part.get("thought")], "text")
        return Reply(text, _FINISHES.get(reason, "stop"), served, usage, calls, thoughts), turn

    def calling(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        parts: list[Json] = [
            {"functionCall": {"id": c.id, "name": c.name, "args": json.loads(c.arguments)}}
            for c in calls
        ]
        parts[0]["thoughtSignature"] = _NO_SIGNATURE
        return [{"role": "model", "parts": [{"text": text}, *parts] if text else parts}]

    def results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> list[Json]:
        return [{"role": "user", "parts": [_result(call, result) for call, result in results]}]


def _result(call: ToolCall, result: ToolResult) -> Json:
    response = {"error" if result.is_error else "output": result.text}
    return {"functionResponse": given(id=call.id or None, name=call.name, response=response)}


def _usage(usage: object) -> Usage:
    """Here the count of the answer leaves out the thoughts, and a count of zero is left out."""
    output = [count(usage, name) for name in ("candidatesTokenCount", "thoughtsTokenCount")]
    known = [tokens for tokens in output if tokens is not None]
    sent, total = count(usage, "promptTokenCount"), count(usage, "totalTokenCount")
    if sent and total:  # A gateway may count the thoughts in the total alone.
        known = [max(sum(known), total - sent - (count(usage, "toolUsePromptTokenCount") or 0))]
    cached = count(usage, "cachedContentTokenCount") or 0
    return Usage(sent, sum(known) if known else None, cached)
