"""OpenInference's spans, which have a key for each field of each message."""

from typing import Any

from holdfire.traces.formats.repeats import Repeats
from holdfire.traces.formats.spans import ModelCall, Span, ToolRun, listed


def model_call(span: Span, repeats: Repeats) -> ModelCall | None:
    if span.kind != "LLM":
        return None
    inputs, rest = repeats.flat_history(span, "llm.input_messages.", _messages)
    if not inputs:
        return None
    tools = [repeats.constant(each.get("tool.json_schema")) for each in listed(rest, "llm.tools.")]
    return ModelCall("", inputs, _messages(listed(rest, "llm.output_messages.")), tools)


def tool_run(span: Span) -> ToolRun | None:
    if span.kind != "TOOL":
        return None
    fields = span.attributes
    call_id = fields.get("tool.id", fields.get("tool_call.id"))
    name = str(fields.get("tool.name", span.name))
    return ToolRun(call_id, name, fields.get("input.value"), fields.get("output.value"))


def _messages(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    messages = []
    for each in items:
        role, content = each.get("message.role"), each.get("message.content")
        calls = [
            {
                "id": call.get("tool_call.id"),
                "name": call.get("tool_call.function.name"),
                "arguments": call.get("tool_call.function.arguments"),
            }
            for call in listed(each, "message.tool_calls.")
        ]
        if not calls and (name := each.get("message.function_call_name")):
            calls = [{"name": name, "arguments": each.get("message.function_call_arguments_json")}]
        if content is None:
            content = [_block(part) for part in listed(each, "message.contents.")] or None
        call_id = each.get("message.tool_call_id")
        if content is not None or calls or call_id or role == "tool":
            messages.append(
                {
                    "role": "tool" if call_id else "assistant" if role == "model" else role,
                    "content": content,
                    "tool_calls": calls,
                    "tool_call_id": call_id,
                    "name": each.get("message.name"),
                }
            )
    return messages


def _block(part: dict[str, Any]) -> dict[str, Any]:
    kind, text = part.get("message_content.type", "text"), part.get("message_content.text")
    return {"type": kind} if text is None else {"type": kind, "text": text}
