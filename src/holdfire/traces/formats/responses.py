"""The items of OpenAI's Responses API that are calls or results."""

from typing import Any

from holdfire.traces.blocks import text_of
from holdfire.traces.formats.turns import TurnBuilder, recorded_call

_NOT_ARGUMENTS = {"type", "id", "call_id", "status", "container_id", "pending_safety_checks"}
_OUTPUTS = ("output", "outputs", "results", "result", "tools")
_RESULTS = ("_call_output", "tool_search_output", "function_call_result")
"""The last is from the JavaScript Agents SDK, which also writes `callId`."""
_HOSTED = ("mcp", "web_search", "file_search", "code_interpreter", "image_generation")
"""The provider runs these, and the call's own item holds whatever is kept of the result."""


def is_item(kind: Any) -> bool:
    return isinstance(kind, str) and kind.endswith(("_call", *_RESULTS))


def add_item(builder: TurnBuilder, item: dict[str, Any], seen: set[tuple[str, str]]) -> None:
    """`seen` holds the ids of the items so far, since a stream logs an item more than once."""
    kind = item["type"]
    call_id = str(item.get("call_id") or item.get("callId") or item.get("id") or "")
    if kind.endswith(_RESULTS):
        return _add_output(builder, item, call_id)
    call = recorded_call(call_id, _name(item), _arguments(item))
    ids, earlier = (str(item.get("id") or ""), call_id), builder.call_with(call_id)
    if (
        earlier
        and (earlier.result is None or (ids[0] and ids in seen))
        and earlier.name == call.name
        and earlier.given in (call.given, {})  # It may be announced before it has arguments.
    ):
        earlier.given, call = call.given, earlier
    else:
        builder.assistant("", [call])
    seen.add(ids)
    is_hosted = kind.removesuffix("_call") in _HOSTED
    if is_hosted and call.result is None and item.get("status") != "in_progress":
        output = "[image]" if kind == "image_generation_call" else _output(item)
        is_error = bool(item.get("error")) or item.get("status") == "failed"
        builder.hosted_result(call, item.get("error") or output, is_error)
    return None


def flat_tools(tools: list[Any]) -> list[Any]:
    """With those in a namespace named as their calls are."""
    flat = []
    for tool in tools:
        if isinstance(tool, dict) and tool.get("type") == "namespace":
            inner = tool.get("tools") or ()
            flat += [each | {"name": _within(tool["name"], each["name"])} for each in inner]
        else:
            flat.append(tool)
    return flat


def _within(namespace: Any, name: Any) -> Any:
    if not (namespace and name) or namespace in (name, "functions"):
        return name
    return f"{namespace.rstrip('_')}__{name}"


def _name(item: dict[str, Any]) -> Any:
    if item["type"] in ("function_call", "mcp_call") or item["type"].endswith("tool_call"):
        return _within(item.get("namespace"), item.get("name"))
    return item["type"].removesuffix("_call")


def _arguments(item: dict[str, Any]) -> Any:
    if item["type"] == "custom_tool_call":  # Its input is free text.
        return {"input": item.get("input") or {}}
    for key in ("arguments", "input", "args", "action", "operation"):
        if key in item:
            return item[key]
    if "name" in item:
        return {}
    return {k: v for k, v in item.items() if k not in _NOT_ARGUMENTS and k not in _OUTPUTS}


def _output(item: dict[str, Any]) -> Any:
    return next((item[key] for key in _OUTPUTS if item.get(key) is not None), None)


def _add_output(builder: TurnBuilder, item: dict[str, Any], call_id: str) -> None:
    output = _output(item)
    is_error = item.get("status") == "failed" or item.get("is_error") is True
    if item["type"] == "shell_call_output" and isinstance(output, list):
        outcomes = [each.get("outcome") or {} for each in output]
        texts = [text_of(each.get(key)) for each in output for key in ("stdout", "stderr")]
        if any(each.get("type") == "timeout" for each in outcomes):
            texts.insert(0, "The command timed out.")
        is_error = any(each.get("type") == "timeout" or each.get("exit_code") for each in outcomes)
        output = "\n".join(filter(None, texts))
    elif item["type"] == "function_call_result" and isinstance(output, dict):
        output = output.get("text", output)
    elif item["type"] == "computer_call_output":
        output = "[image]"
    elif item["type"] == "tool_search_output" and isinstance(output, list):
        builder.tools += flat_tools(output)
    builder.result(call_id, output, is_error, item.get("name"))
