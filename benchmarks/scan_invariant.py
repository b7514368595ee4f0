"""Invariant's side of scan_speed.py, run by the Python that has `invariant-ai`.

For each line of its input it checks the runs once, and prints its CPU seconds and its findings.
`LocalPolicy` works on this machine. Invariant's `Policy` would send the logs to a server.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from invariant.analyzer import LocalPolicy

CANCEL_NOT_ALLOWED = """
raise "cancel-not-allowed" if:
    (booking: ToolOutput) -> (call: ToolCall)
    call is tool:cancel_reservation
    booking is tool:get_reservation_details
    fields := json_loads(booking.content)
    fields.reservation_id == call.function.arguments.reservation_id
    fields.cabin != "business"
    fields.insurance == "no"
    fields.created_at < "2024-05-14T15:00:00"
"""


async def broken_runs(policy, runs):
    return [n for n, run in enumerate(runs) if (await policy.a_analyze(run["traj"])).errors]


def main(file):
    policy = LocalPolicy.from_string(CANCEL_NOT_ALLOWED)
    for _ in sys.stdin:
        runs = json.loads(Path(file).read_bytes())
        start = time.process_time()
        broken = asyncio.run(broken_runs(policy, runs))
        print(json.dumps([time.process_time() - start, broken]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
