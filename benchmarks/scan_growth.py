"""How a scan's CPU time and memory grow with ten times the input, on invented logs.

    python benchmarks/scan_growth.py

Each row runs `holdfire scan --json` with the starter rules. The time of a scan of one conversation,
which is that of starting, is taken off. Memory is the peak of the largest process. One conversation
in a hundred has a finding. It exits with 1 if time grows over 12 times, or memory over 1.5 times.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_TIME = 12
MOST_MEMORY = 1.5


def conversation(number, calls):
    messages = [{"role": "user", "content": "Refund each of my late orders. " * 10}]
    for place in range(calls):
        order = f"A{number}-{place // 2}"
        tool = "refund" if place % 2 else "get_order"
        arguments = {"order_id": order, "notify": f"{order}@example.com"}
        if place == 1 and number % 100 == 0:
            arguments["notify"] = "invented@example.com"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        result = json.dumps({"id": order, "mail": f"{order}@example.com", "note": "late " * 20})
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{place}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{place}", "content": result},
        ]
    return json.dumps({"messages": messages})


def lines(folder, count, calls=4):
    with (folder / "log.jsonl").open("w") as file:
        file.writelines(f"{conversation(number, calls)}\n" for number in range(count))
    return count


def files(folder, count):
    for number in range(count):
        (folder / f"{number}.json").write_text(conversation(number, 4))
    return count


ROWS = {
    "conversations in a JSON Lines file": (10_000, lines),
    "files in a folder": (2_000, files),
    "calls in each of 50 conversations": (200, lambda folder, calls: lines(folder, 50, calls)),
}


def measure(write, size):
    """CPU seconds and peak megabytes."""
    with TemporaryDirectory() as folder:
        count = write(Path(folder), size)
        argv = [sys.executable, "-m", "holdfire", "scan", folder, "--json"]
        child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        found = json.load(child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    if (found["conversations"], len(found["findings"])) != (count, -(-count // 100)):
        sys.exit(f"The scan went wrong: {found['rules']} {found['unread'][:3]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    start, missed = min(measure(lines, 1)[0] for _ in range(3)), False
    for name, (size, write) in ROWS.items():
        (time, memory), (more_time, more_memory) = measure(write, size), measure(write, size * 10)
        growth = (more_time - start) / (time - start)
        print(
            f"{size:,} to {size * 10:,} {name}: {time - start:.2f} to {more_time - start:.2f} s "
            f"({growth:.1f} times), {memory:.0f} to {more_memory:.0f} MB"
        )
        missed |= growth > MOST_TIME or more_memory > memory * MOST_MEMORY
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
