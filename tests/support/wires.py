"""The server's side of the four wire formats: a neutral view of a request, and replies to it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    number: int
    """Counts from 0, in order of arrival."""
    wire: str
    """chat, responses, anthropic or google."""
    path: str
    headers: dict[str, str]
    """With names in lower case."""
    body: Json
    model: str
    messages: list[dict[str, str]]
    """Each has a role (system, user, assistant or tool) and its text as content."""
    tools: list[str]
    """The names of the tools on offer."""

    @property
    def results(self) -> list[str]:
        """What the tools have returned so far."""
        return [message["content"] for message in self.messages if message["role"] == "tool"]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json | str


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: Sequence[Call] = ()
    finish: str = "stop"
    """stop, length or filtered."""
    reasoning: str | None = None
    model: str | None = None
    """The served model; by default the one asked for."""
    input_tokens: int | None = None
    """Cached ones included. By default, one for every four characters of the request's text."""
    output_tokens: int = 10
    cached_tokens: int = 0


def read_request(number: int, path: str, headers: dict[str, str], body: Json) -> Request:
    route = urlsplit(path).path
    wire = next(wire for ending, wire in _ENDINGS.items() if route.endswith(ending))
    model = body.get("model") or route.partition("/models/")[2].rpartition(":")[0]
    messages = [{"role": role, "content": text} for role, text in _READERS[wire](body)]
    offered = [
        t for entry in body.get("tools", []) for t in entry.get("functionDeclarations", [entry])
    ]
    tools = [tool.get("function", tool)["name"] for tool in offered]
    return Request(number, wire, path, headers, body, model, messages, tools)


def tokens_in(request: Request) -> int:
    """A short prompt counts 100."""
    start = 1 + sum(message["role"] == "system" for message in request.messages)
    first, later = request.messages[:start], request.messages[start:]
    opening = len(json.dumps([request.body.get("tools"), first])) // 4
    return max(100, opening) + sum(len(message["content"]) // 4 + 4 for message in later)


def write_reply(request: Request, say: Say) -> Json:
    if say.input_tokens is None:
        say = replace(say, input_tokens=tokens_in(request))
    calls = {f"call_{request.number}_{index}": call for index, call in enumerate(say.calls)}
    return _WRITERS[request.wire](say, calls, say.model or request.model)


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if not part.get("thought"))
    return content or ""


def _as_text(arguments: Json | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _read_chat(body: Json) -> Iterator[tuple[str, str]]:
    for message in body["messages"]:
        yield message["role"], _text(message.get("content"))


def _read_responses(body: Json) -> Iterator[tuple[str, str]]:
    for item in body["input"]:
        if "role" in item:
            yield item["role"], _text(item["content"])
        elif item["type"] == "function_call_output":
            yield "tool", item["output"]


def _read_anthropic(body: Json) -> Iterator[tuple[str, str]]:
    yield from (("system", block["text"]) for block in body.get("system", []))
    for message in body["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        results = [("tool", b["content"]) for b in blocks if b["type"] == "tool_result"]
        yield from results or [(message["role"], _text(message["content"]))]


def _read_google(body: Json) -> Iterator[tuple[str, str]]:
    yield from (("system", p["text"]) for p in body.get("systemInstruction", {}).get("parts", []))
    for turn in body["contents"]:
        answers = [p["functionResponse"] for p in turn["parts"] if "functionResponse" in p]
        results = [("tool", *answer["response"].values()) for answer in answers]
        role = {"model": "assistant", "user": "user"}[turn["role"]]
        yield from results or [(role, _text(turn["parts"]))]


def _write_chat(say: Say, calls: dict[str, Call], model: str) -> Json:
    message: Json = {"role": "assistant", "content": say.text or None}
    if say.reasoning:
        message["reasoning_content"] = say.reasoning
    for id, call in calls.items():
        function = {"name": call.name, "arguments": _as_text(call.arguments)}
        message.setdefault("tool_calls", []).append(
            {"id": id, "type": "function", "function": function}
        )
    finish = {
        "stop": "tool_calls" if calls else "stop",
        "length": "length",
        "filtered": "content_filter",
    }
    usage = {
        "prompt_tokens": say.input_tokens,
        "completion_tokens": say.output_tokens,
        "total_tokens": say.input_tokens + say.output_tokens,
        "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
    }
    choice = {"index": 0, "message": message, "finish_reason": finish[say.finish]}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model}
    return {**head, "choices": [choice], "usage": usage}


def _write_responses(say: Say, calls: dict[str, Call], model: str) -> Json:
    output: list[Json] = []
    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        output.append(
            {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "c2ln"}
        )
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        head = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append({**head, "content": content})
    for id, call in calls.items():
        function = {"name": call.name, "arguments": _as_text(call.arguments)}
        output.append({"type": "function_call", "id": f"fc_{id}", "call_id": id, **function})
    reason = {"stop": None, "length": "max_output_tokens", "filtered": "content_filter"}[say.finish]
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": say.input_tokens,
            "input_tokens_details": {"cached_tokens": say.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": say.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": say.input_tokens + say.output_tokens,
        },
    }


def _write_anthropic(say: Say, calls: dict[str, Call], model: str) -> Json:
    content: list[Json] = []
    if say.reasoning:
        content.append({"type": "thinking", "thinking": say.reasoning, "signature": "c2ln"})
    if say.text:
        content.append({"type": "text", "text": say.text})
    for id, call in calls.items():
        content.append({"type": "tool_use", "id": id, "name": call.name, "input": call.arguments})
    finish = {
        "stop": "tool_use" if calls else "end_turn",
        "length": "max_tokens",
        "filtered": "refusal",
    }
    usage = {
        "input_tokens": say.input_tokens - say.cached_tokens,
        "cache_read_input_tokens": say.cached_tokens,
        "output_tokens": say.output_tokens,
    }
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model}
    return {**head, "content": content, "stop_reason": finish[say.finish], "usage": usage}


def _write_google(say: Say, calls: dict[str, Call], model: str) -> Json:
    parts: list[Json] = [{"text": say.text}] if say.text else []
    parts += [{"functionCall": {"name": c.name, "args": c.arguments}} for c in calls.values()]
    if say.reasoning:
        signed = [{**part, "thoughtSignature": "c2ln"} for part in parts[:1]]
        parts = [{"text": say.reasoning, "thought": True}, *signed, *parts[1:]]
    finish = {"stop": "STOP", "length": "MAX_TOKENS", "filtered": "SAFETY"}[say.finish]
    usage = {
        "promptTokenCount": say.input_tokens,
        "candidatesTokenCount": say.output_tokens,
        "cachedContentTokenCount": say.cached_tokens,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    return {"candidates": [candidate], "modelVersion": model, "usageMetadata": usage}


_ENDINGS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
    ":generateContent": "google",
}
_READERS = {
    "chat": _read_chat,
    "responses": _read_responses,
    "anthropic": _read_anthropic,
    "google": _read_google,
}
_WRITERS = {
    "chat": _write_chat,
    "responses": _write_responses,
    "anthropic": _write_anthropic,
    "google": _write_google,
}
