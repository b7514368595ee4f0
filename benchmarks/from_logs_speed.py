"""CPU time of `generate` and `import`. Exits 1 if `generate` grows faster than its input.

python benchmarks/from_logs_speed.py [LOG [--path P --call N]]

With no LOG, the conversations are copies of those in examples/support/logs, each about another
order. LOG is a JSON list of conversations, such as tau-bench's gpt-4o-airline.json.
"""

import json
import os
import re
import subprocess
import sys
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLE_LOGS = Path(__file__).parents[1] / "examples" / "support" / "logs"
SIZES = (200, 2_000, 20_000)
MOST_BYTES = 100_000_000
TRIES = 3


def measure(*arguments: object) -> float:
    """The least CPU seconds of a few tries."""
    tries = []
    for _ in range(TRIES):
        with TemporaryDirectory() as out:
            argv = [sys.executable, "-m", "holdfire", *map(str, arguments), "--out", out]
            child = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            errors = child.stderr.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(errors)
        tries.append(usage.ru_utime + usage.ru_stime)
    return min(tries)


def invented() -> list[str]:
    lines = [line for file in sorted(EXAMPLE_LOGS.iterdir()) for line in file.open()]
    return [
        re.sub(r'(?i)(order(?: |\\": ))\d+', rf"\g<1>{1000 + number}", line.strip())
        for number, line in enumerate(islice(cycle(lines), max(SIZES)))
    ]


def main(log: str | None = None, *selection: str) -> int:
    lines = list(map(json.dumps, json.loads(Path(log).read_text()))) if log else invented()
    seconds = []
    with TemporaryDirectory() as folder:
        file = Path(folder, "logs.jsonl")
        for size in SIZES:
            if size * len(lines[0]) > MOST_BYTES:
                break
            megabytes = file.write_text("\n".join(islice(cycle(lines), size))) / 1e6
            cpu = measure("generate", file)
            seconds.append(cpu)
            print(f"generate, {size:>6,} logs, {megabytes:5.1f} MB: {cpu:5.2f} s")
        if selection or not log:
            source = (log, *selection) if log else (file, "--path", "4.messages", "--call", 3)
            cpu = measure("import", *source)
            size = Path(source[0]).stat().st_size / 1e6
            print(f"import from a log of {size:.1f} MB: {cpu:.2f} s")
    return any(larger > 10 * smaller for smaller, larger in pairwise(seconds))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
