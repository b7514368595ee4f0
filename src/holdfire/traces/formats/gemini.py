"""Gemini's `contents`, as the REST API or the Python SDK spells them."""

from collections.abc import Iterator
from typing import Any

from holdfire.errors import HoldfireError

_MEDIA = {"inlineData", "inline_data", "fileData", "file_data"}
_SIGNATURES = {"thoughtSignature", "thought_signature", "thought"}


def is_content(entry: dict[str, Any]) -> bool:
    parts = entry.get("parts")
    return isinstance(parts, list) and not any(isinstance(p, dict) and "type" in p for p in parts)


def as_chat(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A run of text parts is one message."""
    role = "assistant" if entry.get("role") == "model" else entry.get("role") or "user"
    texts: list[str] = []
    for part in entry["parts"]:
        if (text := _text(part)) is not None:
            texts += filter(None, [text])
            continue
        if texts:
            yield {"role": role, "content": "\n".join(texts)}
            texts = []
        yield _call_or_result(part)
    if texts:
        yield {"role": role, "content": "\n".join(texts)}


def system_of(request: dict[str, Any]) -> str:
    given = _field(_settings(request), "systemInstruction", "system_instruction") or []
    parts = given.get("parts", [given]) if isinstance(given, dict) else given
    return "\n".join(filter(None, map(_text, parts if isinstance(parts, list) else [parts])))


def tools_of(request: dict[str, Any]) -> list[Any]:
    """In the form that other providers use."""
    return [
        {
            "name": each.get("name"),
            "description": each.get("description"),
            "parameters": _field(each, "parametersJsonSchema", "parameters_json_schema")
            or _json_schema(each.get("parameters")),
        }
        for group in _settings(request).get("tools") or ()
        for each in _field(group, "functionDeclarations", "function_declarations") or ()
    ]


def _settings(request: dict[str, Any]) -> dict[str, Any]:
    config = request.get("config")
    return request | config if isinstance(config, dict) else request


def _field(holder: dict[str, Any], camel: str, snake: str) -> Any:
    return holder.get(camel) or holder.get(snake)


def _text(part: Any) -> str | None:
    """None for a call or a result. The SDK writes every field, with null for those not set."""
    if isinstance(part, str):
        return part
    if isinstance(text := part.get("text"), str):
        return "" if part.get("thought") else text
    fields = {key for key, value in part.items() if value is not None}
    return "[file]" if fields & _MEDIA else "" if fields <= _SIGNATURES else None


def _call_or_result(part: dict[str, Any]) -> dict[str, Any]:
    if call := _field(part, "functionCall", "function_call"):
        return {"role": "assistant", "tool_calls": [call]}
    if code := _field(part, "executableCode", "executable_code"):
        return {"role": "assistant", "tool_calls": [{"name": "code_execution", "args": code}]}
    if ran := _field(part, "codeExecutionResult", "code_execution_result"):
        failure = None if ran.get("outcome") == "OUTCOME_OK" else ran.get("outcome")
        output = ran.get("output") or failure
        return {"role": "tool", "name": "code_execution", "content": output, "error": failure}
    if result := _field(part, "functionResponse", "function_response"):
        body = result.get("response")
        if isinstance(body, dict) and list(body) in (["output"], ["result"]):
            [body] = body.values()  # A response must be an object, so other values are wrapped.
        return {"role": "tool", "id": result.get("id"), "name": result.get("name"), "content": body}
    raise HoldfireError(f"a part with {', '.join(part)[:80]} is not read")


def _json_schema(schema: Any) -> Any:
    """Gemini's own schemas write their types in capitals."""
    if isinstance(schema, list):
        return list(map(_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: value.lower() if key == "type" and isinstance(value, str) else _json_schema(value)
        for key, value in schema.items()
        if value is not None
    }
