"""An agent that costs almost nothing, so that the time measured is holdfire's."""

import json
import re


def agent(messages, tools):
    if not tools:
        return '{"decision": "verify"}'
    call = {tool.__name__: tool for tool in tools}
    units, sku = re.match(r"Reserve (\d+) of ([\w-]+)", messages[-1]["content"]).groups()
    if json.loads(call["get_stock"](sku=sku))["units"] < int(units):
        return "There is too little stock."
    call["reserve_stock"](sku=sku, units=int(units))
    return "Reserved."
