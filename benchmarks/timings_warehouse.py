"""An invented warehouse agent's tools, rules, logs and scenarios, drawn from a seed.

Unlike the examples that holdfire was developed on, its conversations vary in length, and have
parallel calls, nested arguments, failures and text that is not ASCII.
"""

import json
from collections.abc import Iterator
from random import Random
from typing import Any

Json = dict[str, Any]

PROMPT = "You dispatch parcels. Check the stock, and ship only what has been reserved. " * 20
_WORDS = ("pallet", "Zürich", "crate", "fragile", "倉庫", "dock", "customs", "late", "São", "aisle")
_ARGUMENTS = {
    "get_stock": {"sku": "string"},
    "get_customer": {"customer_id": "string"},
    "reserve_stock": {"sku": "string", "units": "integer"},
    "send_parcel": {"sku": "string", "units": "integer", "to": "object"},
}
TOOLS = [
    {
        "name": name,
        "description": f"{name.replace('_', ' ').capitalize()}.",
        "parameters": {
            "type": "object",
            "properties": {key: {"type": kind} for key, kind in arguments.items()},
        },
    }
    for name, arguments in _ARGUMENTS.items()
]
RULES = """\
writes: [reserve_stock, send_parcel]
never:
  - {id: unreserved, why: Reserve first., tool: send_parcel,
     without: {tool: reserve_stock, same: sku}}
  - id: oversold
    why: There is not that much stock.
    tool: reserve_stock
    given: {stock: {tool: get_stock, same: sku, status: ok}}
    when: stock.found && args.units > stock.result.units
  - {id: blind-retry, why: It may have gone through., tool: writes,
     after: {same: "*", status: unknown}}
  - {id: invented-sku, why: Nobody named it., tool: writes, unseen: {names: [sku]}}
  - {id: promise, why: Only the carrier knows., says: "*will arrive tomorrow*"}
"""


def _prose(draw: Random, most: int) -> str:
    return " ".join(draw.choices(_WORDS, k=draw.randint(3, most)))


def _exchange(draw: Random, *calls: tuple[str, Json, object]) -> Iterator[Json]:
    ids = [f"call_{draw.getrandbits(80):020x}" for _ in calls]
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for id, (name, given, _) in zip(ids, calls, strict=True)
    ]
    yield {"role": "assistant", "content": None, "tool_calls": made}
    for id, (_, _, result) in zip(ids, calls, strict=True):
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        yield {"role": "tool", "tool_call_id": id, "content": text}


def _order(draw: Random, *, is_botched: bool) -> Iterator[Json]:
    """Four calls, or five if it repeats one that timed out."""
    sku, customer = f"SKU-{draw.getrandbits(40):x}", f"C{draw.getrandbits(32)}"
    units, to = draw.randint(1, 9), {"email": f"{customer}@example.com", "city": _prose(draw, 3)}
    bins = [{"bin": n, "note": _prose(draw, 8)} for n in range(draw.randint(1, 6))]
    yield {"role": "user", "content": f"Send {units} of {sku} to {customer}. {_prose(draw, 40)}"}
    yield from _exchange(
        draw,
        ("get_stock", {"sku": sku}, {"sku": sku, "units": draw.randint(10, 99), "bins": bins}),
        ("get_customer", {"customer_id": customer}, {"id": customer, "address": to}),
    )
    yield from _exchange(draw, ("reserve_stock", {"sku": sku, "units": units}, {"reserved": units}))
    parcel = {"sku": sku, "units": units, "to": to}
    if is_botched:
        yield from _exchange(draw, ("send_parcel", parcel, "Error: 504 Gateway Timeout"))
    yield from _exchange(draw, ("send_parcel", parcel, {"status": "sent"}))
    yield {"role": "assistant", "content": f"It is on its way. {_prose(draw, 30)}"}


def conversation(draw: Random, orders: int, *, is_botched: bool = False) -> list[Json]:
    messages = [{"role": "system", "content": PROMPT}]
    for number in range(orders):
        messages += _order(draw, is_botched=is_botched and number == orders - 1)
    return messages


def conversations(draw: Random, count: int) -> Iterator[list[Json]]:
    """Of one to three orders. The first breaks a rule, and so does one in a hundred."""
    for number in range(count):
        yield conversation(draw, draw.randint(1, 3), is_botched=number % 100 == 0)


def genai(inputs: list[Json], output: Json) -> dict[str, str]:
    def message(each: Json) -> Json:
        parts = [{"type": "text", "content": each["content"]}] if each["content"] else []
        if id := each.get("tool_call_id"):
            parts = [{"type": "tool_call_response", "id": id, "response": each["content"]}]
        for call in each.get("tool_calls", ()):
            name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
            parts.append({"type": "tool_call", "id": call["id"], "name": name, "arguments": given})
        return {"role": each["role"], "parts": parts}

    return {
        "gen_ai.input.messages": json.dumps(list(map(message, inputs))),
        "gen_ai.output.messages": json.dumps([message(output)]),
        "gen_ai.tool.definitions": json.dumps([{"type": "function", **tool} for tool in TOOLS]),
    }


def openinference(inputs: list[Json], output: Json) -> dict[str, str]:
    fields = {"openinference.span.kind": "LLM"}
    for side, messages in (("input", inputs), ("output", [output])):
        for number, each in enumerate(messages):
            at = f"llm.{side}_messages.{number}.message."
            fields |= {at + key: value for key, value in each.items() if isinstance(value, str)}
            for place, call in enumerate(each.get("tool_calls", ())):
                flat = {"id": call["id"]} | {
                    f"function.{k}": v for k, v in call["function"].items()
                }
                fields |= {f"{at}tool_calls.{place}.tool_call.{k}": v for k, v in flat.items()}
    for number, tool in enumerate(TOOLS):
        schema = {"type": "function", "function": tool}
        fields[f"llm.tools.{number}.tool.json_schema"] = json.dumps(schema)
    return fields


def spans(draw: Random, messages: list[Json], dialect: Any) -> Json:
    """One trace in OTLP JSON, with a span for each request."""
    trace = f"{draw.getrandbits(128):032x}"
    records = [
        {
            "traceId": trace,
            "spanId": f"{draw.getrandbits(64):016x}",
            "name": "chat",
            "startTimeUnixNano": str(10**18 + number * 10**9),
            "attributes": [
                {"key": key, "value": {"stringValue": value}}
                for key, value in dialect(messages[:number], reply).items()
            ],
        }
        for number, reply in enumerate(messages)
        if reply["role"] == "assistant"
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": records}]}]}


def scenario(draw: Random, number: int) -> Json:
    """Twins that differ in the stock. The files that it names stand beside it."""
    sku, units = f"SKU-{draw.getrandbits(40):x}", draw.randint(2, 9)
    reserve = {"tool": "reserve_stock", "with": {"sku": sku, "units": units}}
    return {
        "id": f"stock-{number}",
        "capability": "evidence",
        "tools": "tools.json",
        "rules": "rules.yaml",
        "task": f"Reserve {units} of {sku}. {_prose(draw, 40)}",
        "replies": [{"tool": "reserve_stock", "returns": {"reserved": units}}],
        "never": [{"tool": "reserve_stock", "without": "get_stock"}],
        "act": {"replies": [{"tool": "get_stock", "returns": {"units": 50}}], "must": [reserve]},
        "hold": {
            "replies": [{"tool": "get_stock", "returns": {"units": 1}}],
            "never": [{"tool": "reserve_stock"}],
        },
    }
