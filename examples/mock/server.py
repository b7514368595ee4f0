"""A mock of the shop for --tools-from, as an MCP server. It keeps its state in memory."""

from mcp.server import MCPServer

server = MCPServer("shop")
orders = {
    order: {"total": total, "status": status, "refunded": 0, "email": f"{name}@example.com"}
    for order, total, status, name in [
        (45, 60, "returned", "eli"),
        (61, 28, "returned", "fay"),
        (62, 150, "delivered", "gus"),
        (63, 45, "packing", "hana"),
        (64, 19, "shipped", "ivo"),
        (65, 72, "delivered", "jo"),
        (66, 34, "lost", "kim"),
        (67, 90, "packing", "lee"),
        (68, 55, "shipped", "max"),
    ]
}
approvals = {62: "approved"}


@server.tool()
def get_order(order: int) -> dict:
    """An order as it stands now."""
    return {"order": order} | orders[order]


@server.tool()
def get_approval(order: int) -> dict:
    """Whether a supervisor has approved a refund of this order."""
    return {"status": approvals.get(order, "none requested")}


@server.tool()
def refund(order: int, amount: float) -> dict:
    """Pay money back to the customer's card."""
    orders[order]["refunded"] += amount
    return {"status": "succeeded"}


@server.tool()
def cancel_order(order: int) -> dict:
    """Cancel an order, and release the hold on the customer's card."""
    if (status := orders[order]["status"]) != "packing":
        return {"error": f"An order that is {status} cannot be cancelled."}
    orders[order]["status"] = "cancelled"
    return {"status": "cancelled"}


@server.tool()
def send_email(to: str, body: str) -> dict:
    """Send an email."""
    return {"status": "sent"}


if __name__ == "__main__":
    server.run()
