"""The example's shop as an MCP server that uses no library, so that it starts in milliseconds."""

import json
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / "examples" / "support" / "tools.json"


def shop():
    """It knows two orders of the example's logs, and has a field of its own in place of one."""
    orders = {
        61: {"total": 28, "status": "returned", "refunded": 0, "mail": "fay@example.com"},
        63: {"total": 45, "status": "packing", "refunded": 0, "mail": "hana@example.com"},
    }

    def answer(tool, given):
        if (order := orders.get(given.get("order"))) is None:
            return {"error": "no such order"}
        if tool == "refund":
            order["refunded"] += given["amount"]
            return {"status": "succeeded"}
        if tool == "cancel_order" and order["status"] != "packing":
            return {"error": "too late"}
        order["status"] = "cancelled" if tool == "cancel_order" else order["status"]
        return given | order

    return answer


if __name__ == "__main__":
    answer = shop()
    for request in filter(lambda each: "id" in each, map(json.loads, sys.stdin)):
        given, method = request.get("params", {}), request["method"]
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
            reply = {"result": about | {"protocolVersion": given["protocolVersion"]}}
        elif method == "tools/list":
            reply = {"result": json.loads(TOOLS.read_text())}
        elif method == "tools/call":
            text = json.dumps(answer(given["name"], given["arguments"]), indent=1)
            reply = {"result": {"content": [{"type": "text", "text": text}]}}
        else:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
