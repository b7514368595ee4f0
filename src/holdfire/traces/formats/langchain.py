"""LangChain's messages: from `model_dump`, `messages_to_dict`, or `dumpd` with its `kwargs`."""

from typing import Any

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "tool",
}


def as_chat(entry: dict[str, Any]) -> dict[str, Any] | None:
    """None if the entry is no such message."""
    kind, fields = entry.get("type"), entry.get("data", entry)
    if "lc" in entry and isinstance(entry.get("id"), list) and entry["id"]:
        kind, fields = entry["id"][-1], entry.get("kwargs")
    if not (isinstance(kind, str) and isinstance(fields, dict) and "content" in fields):
        return None
    role = _ROLES.get(kind.removesuffix("Chunk").removesuffix("Message").lower())
    if role != "assistant":
        return {**fields, "type": "message", "role": role} if role else None
    raw, content = fields.get("additional_kwargs") or {}, fields["content"]
    calls = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())]
    if isinstance(content, list):  # The provider's own blocks repeat the calls.
        blocks = ({"type": "text", "text": b} if isinstance(b, str) else b for b in content)
        content = [b for b in blocks if b.get("type") not in ("function_call", "tool_call")]
    return {
        "role": role,
        "content": content,
        "tool_calls": calls or raw.get("tool_calls"),
        "function_call": raw.get("function_call"),
    }
