"""The text of a message or a result, which logs wrap in content blocks."""

import json
import re
from typing import Any

REASONING = frozenset(("thinking", "redacted_thinking", "reasoning"))

_NOT_CONTENT = REASONING | {"tool_use", "tool_result"}
_TEXT = ("text", "input_text", "output_text")
_MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "file", "input_file")
_PAYLOADS = {"source", "data", "base64", "file_id", "file_data", "file_url", *_MEDIA}
_BESIDE_TEXT = {"type", "text", "annotations", "citations", "cache_control", "id", "meta", "_meta"}
_BESIDE_CONTENT = {"content", "isError", "is_error", "structuredContent", "meta", "_meta"}
_MAY_BE_WRAPPED = re.compile(
    r'\s*(?:\[\s*)?\{\s*"(?:type":\s*"(?:input_)?text"|(?:text|content|isError|_?meta)")'
)


def is_block(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("type"), str)


def text_of(content: Any) -> str:
    """A message's text. A part that is not text, such as an image, leaves its kind in brackets."""
    if content is None or isinstance(content, str):
        return content or ""
    if not (isinstance(content, list) and content and all(map(is_block, content))):
        return json.dumps(content, ensure_ascii=False)
    parts = (part for part in content if part["type"] not in _NOT_CONTENT)
    return "\n".join(
        text_of(part.get("text", part.get("refusal", f"[{part['type']}]"))) for part in parts
    )


def result_text(content: Any) -> str:
    """A tool's own records may have a `type` too, so only known blocks are unwrapped."""
    if content is None or isinstance(content, str):
        return content or ""
    texts = list(map(_block_text, content)) if isinstance(content, list) else []
    if all(text is None for text in texts):
        return json.dumps(content, ensure_ascii=False)
    return "\n".join(
        json.dumps(part, ensure_ascii=False) if text is None else text
        for part, text in zip(content, texts, strict=True)
    )


def unwrap(result: str) -> tuple[str, bool]:
    """The text inside blocks or an MCP result that were saved as JSON, and MCP's error flag."""
    if not _MAY_BE_WRAPPED.match(result):
        return result, False
    try:
        body = json.loads(result)
    except (ValueError, RecursionError):
        return result, False
    is_error = False
    if isinstance(body, dict) and body.keys() <= _BESIDE_CONTENT:
        is_error = body.get("isError", body.get("is_error")) is True
        body = body.get("content")
    blocks = body if isinstance(body, list) else [body]
    if blocks and all(is_block(b) and (b["type"] in _MEDIA or _is_only_text(b)) for b in blocks):
        return result_text(blocks), is_error
    return result, is_error


def _is_only_text(block: dict[str, Any]) -> bool:
    return block["type"] in _TEXT and block.keys() <= _BESIDE_TEXT


def _block_text(part: Any) -> str | None:
    if not is_block(part):
        return None
    kind = part["type"]
    if kind in _TEXT and isinstance(text := part.get("text"), str):
        return text
    if kind == "resource" and isinstance(inner := part.get("resource"), dict):
        return text_of(inner.get("text", inner.get("uri")))
    if kind in (*_MEDIA, "document") and (len(part) == 1 or part.keys() & _PAYLOADS):
        return f"[{kind}]"
    return None
