"""One span, from OTLP JSON, an SDK's dump, or the export of Jaeger or Phoenix."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from holdfire.typed_json import parse_json

_IDS = ("spanId", "spanID", "span_id", "context.span_id", "context")


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    trace: str
    id: str
    parent: str | None
    name: str
    start: float
    """Only for ordering the spans of one file."""
    attributes: dict[str, Any]
    kind: str | None
    """OpenInference's, such as LLM or TOOL."""
    error: str | None
    """None unless it failed."""


@dataclass(frozen=True, slots=True)
class ModelCall:
    prompt: str
    inputs: list[Any]
    outputs: list[Any]
    tools: list[Any]


@dataclass(frozen=True, slots=True)
class ToolRun:
    call_id: str | None
    name: str
    arguments: Any
    result: Any


def is_span(data: dict[str, Any]) -> bool:
    if "operationName" in data or "startTimeUnixNano" in data:
        return "spanId" in data or "spanID" in data
    return "attributes" in data and "start_time" in data and any(key in data for key in _IDS)


def read_span(data: dict[str, Any]) -> Span:
    if "spanID" in data:
        return _from_jaeger(data)
    ids, fields = data.get("context") or data, data.get("attributes") or {}
    if isinstance(fields, list):
        fields = _pairs(fields)
    status = data.get("status") or {}
    code = status.get("code", status.get("status_code", data.get("status_code")))
    cause = status.get("message") or status.get("description") or data.get("status_message")
    return Span(
        str(ids.get("traceId") or ids.get("trace_id") or ids["context.trace_id"]),
        str(ids.get("spanId") or ids.get("span_id") or ids["context.span_id"]),
        data.get("parentSpanId") or data.get("parent_id") or data.get("parent_span_id"),
        data.get("name", ""),
        _time(data.get("startTimeUnixNano") or data["start_time"]),
        fields,
        fields.get("openinference.span.kind", data.get("span_kind")),
        (cause or "") if code in (2, "ERROR", "STATUS_CODE_ERROR") else None,
    )


def parsed(value: Any) -> Any:
    """Attributes hold structures as JSON text. Other text is left as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def listed(fields: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that keys such as `prefix0.role` stand for."""
    if isinstance(whole := fields.get(prefix[:-1]), list):
        return whole
    return list(numbered(fields, prefix).values())


def numbered(fields: dict[str, Any], prefix: str) -> dict[int, dict[str, Any]]:
    """The items of such a list by their numbers, in order."""
    items: dict[str, dict[str, Any]] = {}
    start = len(prefix)
    for key, value in fields.items():
        if key.startswith(prefix):
            index, _, rest = key[start:].partition(".")
            items.setdefault(index, {})[rest] = value
    return (
        {int(i): items[i] for i in sorted(filter(str.isdecimal, items), key=int)} if items else {}
    )


def _from_jaeger(data: dict[str, Any]) -> Span:
    fields = {tag["key"]: tag.get("value") for tag in data.get("tags") or ()}
    parent = next((each["spanID"] for each in data.get("references") or ()), None)
    has_failed = fields.get("otel.status_code") == "ERROR" or fields.get("error") is True
    return Span(
        data["traceID"],
        data["spanID"],
        parent,
        data["operationName"],
        _time(data["startTime"]),
        fields,
        fields.get("openinference.span.kind"),
        fields.get("otel.status_description", "") if has_failed else None,
    )


def _time(value: Any) -> float:
    if isinstance(value, str) and not value.isdecimal():
        return datetime.fromisoformat(value).timestamp()
    return float(value)


def _pairs(pairs: list[Any]) -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs}


def _value(typed: dict[str, Any]) -> Any:
    if "stringValue" in typed:
        return typed["stringValue"]
    if "kvlistValue" in typed:
        return _pairs(typed["kvlistValue"].get("values", []))
    if "arrayValue" in typed:
        return list(map(_value, typed["arrayValue"].get("values", [])))
    return int(typed["intValue"]) if "intValue" in typed else next(iter(typed.values()), None)
