"""How long `rules.check` takes in a running agent, by the length of the conversation.

    python benchmarks/rules_check.py

The rules are those of examples/support. The conversation is made up: an agent that looks up,
gets an approval for and refunds one order after another. Each check is of one more refund, and
reads the whole conversation afresh.
"""

import json
import statistics
import time
from pathlib import Path

import holdfire

RULES = Path(__file__).parents[1] / "examples" / "support" / "rules.yaml"
STEPS = (
    ("get_order", {}, {"total": 240, "status": "delivered", "refunded": 0, "items": ["olive"]}),
    ("get_approval", {}, {"status": "approved"}),
    ("refund", {"amount": 240}, {"status": "succeeded"}),
)


def conversation(calls: int) -> list[dict]:
    messages = [{"role": "system", "content": "You work support tickets. " * 100}]
    for number in range(calls):
        (tool, more, result), order = STEPS[number % 3], number // 3
        if tool == "get_order":
            messages.append({"role": "user", "content": f"Please refund order {order}."})
        function = {"name": tool, "arguments": json.dumps({"order": order, **more})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    return messages


def main() -> None:
    rules = holdfire.load_rules(RULES)
    print("calls  CPU for one check (median of 200)")
    for calls in (10, 100, 1000):
        messages, times = conversation(calls), []
        for _ in range(200):
            start = time.process_time()
            breaches = rules.check(messages, "refund", {"order": calls, "amount": 180})
            times.append(time.process_time() - start)
        assert [breach.id for breach in breaches] == ["refund-approval"], breaches
        print(f"{calls:>5}  {statistics.median(times) * 1000:.2f} ms")


if __name__ == "__main__":
    main()
