"""A quick MCP server that logs its pid and calls: `python mock_shop.py LOG [FAULT]`.

FAULT is crash, hang or endless for order 13; or the JSON of its answer to that order; or vary,
modern (it has no handshake) or described (its tools have all that MCP allows).
"""

import json
import os
import sys
import time

log, fault = sys.argv[1], "".join(sys.argv[2:])
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
DESCRIBED = {
    "title": "Refund",
    "annotations": {"destructiveHint": True},
    "outputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
}
refunds = 0


def note(text):
    with open(log, "a") as file:  # noqa: PTH123
        file.write(f"{text}\n")


def call(name, arguments):
    global refunds
    note(name)
    if arguments.get("order") == 13:
        if fault == "crash":
            sys.exit("the shop is on fire")
        if fault == "hang":
            time.sleep(600)
        if fault == "endless":  # It stops well past the bound, so a reader with none would wait.
            sys.stdout.write("x" * 64 * 2**20)
            time.sleep(600)
        if fault.startswith("{"):
            return json.loads(fault)
    refunds += name == "refund"
    text = f"{refunds} refunds" + (f" in {os.getpid()}" if fault == "vary" else "")
    data = {"structuredContent": {"n": refunds}} if fault == "described" else {}
    return {"result": {"content": [{"type": "text", "text": text}], **data}}


note(os.getpid())
print("A banner that is not JSON.", flush=True)
for line in sys.stdin:
    match request := json.loads(line):
        case {"method": "initialize"} if fault == "modern":
            answer = {"error": {"code": -32601, "message": "no such method"}}
        case {"method": "server/discover"} if fault == "modern":
            about = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
            answer = {"result": {"ttlMs": 0, "cacheScope": "private", **about}}
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
            about |= {"instructions": "Refunds are final."} if fault == "described" else {}
            answer = {"result": {"protocolVersion": version, **about}}
        case {"method": "tools/list"}:
            tools = [{"name": name, "inputSchema": SCHEMA} for name in ("get_order", "refund")]
            tools[1] |= DESCRIBED if fault == "described" else {}
            answer = {"result": {"tools": tools}}
        case {"method": "tools/call", "params": {"name": name, "arguments": arguments}}:
            answer = call(name, arguments)
        case {"id": _, "method": method}:
            note(method)
            answer = {"error": {"code": -32601, "message": "no such method"}}
        case _:
            continue
    if fault == "modern" and "result" in answer:
        answer["result"]["resultType"] = "complete"
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
