"""The CPU that reading a log takes, against `json.loads` of the same bytes, and how it grows.

python benchmarks/read_logs.py [LOG_OR_FOLDER ...]
"""

import json
import sys
import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from holdfire.traces.logs import log_files, read_log


def conversation(calls: int) -> dict[str, Any]:
    messages: list[Any] = [{"role": "user", "content": "Please look at my orders. " * 4}]
    for number in range(calls):
        function = {"name": "get_order", "arguments": json.dumps({"order": number})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        result = json.dumps({"order": number, "items": [{"name": "lamp", "price": 40}] * 8})
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return {"messages": messages}


def cpu(work: Callable[[list[Path]], None], files: list[Path]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work(files)
        times.append(time.process_time() - start)
    return min(times)


def read(files: list[Path]) -> None:
    for file in files:
        deque(read_log(file), 0)


def parse(files: list[Path]) -> None:
    for file in files:
        with file.open("rb") as stream:
            for text in stream if file.suffix == ".jsonl" else [stream.read()]:
                with suppress(ValueError):
                    json.loads(text)


def report(name: str, files: list[Path], *, with_memory: bool = False) -> None:
    ours, floor = cpu(read, files), cpu(parse, files)
    size = sum(file.stat().st_size for file in files) / 1e6
    line = f"{name}: {size:.1f} MB in {ours * 1000:.0f} ms, {ours / floor:.1f} times json.loads"
    if with_memory:
        tracemalloc.start()
        read(files)
        line += f", peak {tracemalloc.get_traced_memory()[1] / 1e6:.2f} MB"
        tracemalloc.stop()
    print(line, flush=True)


def main() -> None:
    for path in sys.argv[1:]:
        report(path, list(log_files([Path(path)])))
    if sys.argv[1:]:
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "log.jsonl")
        for count, calls in ((10_000, 3), (100_000, 3), (50, 200), (50, 2_000)):
            file.write_text(f"{json.dumps(conversation(calls))}\n" * count)
            report(f"{count:,} conversations of {calls:,} calls", [file], with_memory=calls == 3)


if __name__ == "__main__":
    main()
