"""OpenTelemetry's GenAI conventions: messages with typed `parts`, and the spans that hold them."""

import json
from collections.abc import Iterator
from typing import Any

from holdfire.traces.blocks import text_of
from holdfire.traces.formats import gemini
from holdfire.traces.formats.repeats import Repeats
from holdfire.traces.formats.spans import ModelCall, Span, ToolRun, listed, parsed

_NOT_MODEL_CALLS = ("invoke_agent", "create_agent", "invoke_workflow", "execute_tool", "embeddings")


def as_chat(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    blocks: list[Any] = []
    for part in entry["parts"]:
        kind = part.get("type")
        if kind in ("tool_call_response", "server_tool_call_response"):
            if blocks:
                yield {"role": entry["role"], "content": blocks}
                blocks = []
            body = next((part[key] for key in ("response", "result", kind) if key in part), None)
            yield {"role": "tool", "id": part.get("id"), "name": part.get("name"), "content": body}
        elif kind in ("tool_call", "server_tool_call"):
            given = part.get("arguments", part.get(kind))
            blocks.append({**part, "type": "tool_use", "arguments": given})
        else:
            blocks.append({"text": part["content"], **part} if _is_text(part) else part)
    if blocks:
        yield {"role": entry["role"], "content": blocks}


def model_call(span: Span, repeats: Repeats) -> ModelCall | None:
    fields = span.attributes
    if fields.get("gen_ai.operation.name") in _NOT_MODEL_CALLS:
        return None
    if inputs := repeats.json_history(span, "gen_ai.input.messages"):
        prompt = repeats.constant(fields.get("gen_ai.system_instructions"))
        if isinstance(prompt, list):
            prompt = "\n".join(text_of(part.get("content", part.get("text"))) for part in prompt)
        outputs = parsed(fields.get("gen_ai.output.messages")) or []
        tools = repeats.constant(fields.get("gen_ai.tool.definitions")) or []
        return ModelCall(text_of(prompt), inputs, outputs[:1], tools)  # The rest are other choices.
    if "gen_ai.prompt.0.role" in fields or "gen_ai.prompt.0.content" in fields:
        inputs, rest = repeats.flat_history(span, "gen_ai.prompt.", _flattened)
        functions = listed(rest, "llm.request.functions.")
        tools = [f | {"parameters": repeats.constant(f.get("parameters"))} for f in functions]
        outputs = _flattened(listed(rest, "gen_ai.completion."), "assistant")
        return ModelCall("", inputs, outputs, tools)
    request = parsed(fields.get("gcp.vertex.agent.llm_request"))  # Where Google's ADK puts them.
    if isinstance(request, dict) and request.get("contents"):
        reply = json.loads(fields.get("gcp.vertex.agent.llm_response") or "{}").get("content")
        prompt, tools = gemini.system_of(request), gemini.tools_of(request)
        return ModelCall(prompt, request["contents"], [reply] if reply else [], tools)
    return None


def tool_run(span: Span) -> ToolRun | None:
    fields = span.attributes
    if fields.get("gen_ai.tool.name") in (None, "(merged tools)"):  # ADK's sum of parallel calls.
        return None
    return ToolRun(
        fields.get("gen_ai.tool.call.id"),
        str(fields["gen_ai.tool.name"]),
        fields.get("gen_ai.tool.call.arguments", fields.get("gcp.vertex.agent.tool_call_args")),
        fields.get("gen_ai.tool.call.result", fields.get("gcp.vertex.agent.tool_response")),
    )


def _is_text(part: dict[str, Any]) -> bool:
    return part.get("type") == "text" and "content" in part


def _flattened(items: list[dict[str, Any]], role: str = "user") -> list[dict[str, Any]]:
    """The older dialect, with a key for each field. It writes content blocks as JSON text."""
    messages = []
    for each in items:
        content = each.get("content")
        if each.get("role") != "tool" and str(content).startswith('[{"type"'):
            content = parsed(content)
        calls = listed(each, "tool_calls.")
        messages.append({"role": role, **each, "content": content, "tool_calls": calls})
    return messages
