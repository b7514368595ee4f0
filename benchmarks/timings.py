"""The CPU time of every command and public function, on a small input and on a large one.

python benchmarks/timings.py [PATTERN ...] [--seed N] [--scale X] [--growth]

A PATTERN is a regular expression for the start of a row's name, such as `report` or `holdfire.`.
It prints Markdown tables. It exits with 1 if a command or a public function has no row.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from speed_bench import HERE, PROGRAMS, Bench, bench
from timings_inputs import Given, Input
from timings_rows import COMMANDS, FUNCTIONS, Command, Function

import holdfire

MOST_GROWTH = 12
SHOWN_METHODS = ("Suite.sha256", "Run.cases", "Run.trials", "Summary.to_json", "rules.check")
"""What the manual shows beside the names in `holdfire.__all__`."""
_TRIES, _SECONDS_OF_TRIES = 20, 0.2

Row = Command | Function


class Timing(NamedTuple):
    cpu: float
    peak_mb: float | None = None


def without_a_row() -> list[str]:
    usage = subprocess.check_output([PROGRAMS / "holdfire", "--help"], text=True)
    commands = re.findall(r"(?m)^  (\w+)", usage.partition("Commands:")[2])
    functions = {*holdfire.__all__, *SHOWN_METHODS} - {"HoldfireError"}
    return [
        name
        for names, rows in ((commands, COMMANDS), (sorted(functions), FUNCTIONS))
        for name in names
        if not any(re.match(rf"{name}\b", row.name) for row in rows)
    ]


def _apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a fork, since a child's peak memory starts from that of this process."""
    with ProcessPoolExecutor(1, get_context("fork"), _WORK.append, [(work, arguments)]) as pool:
        return pool.submit(_do_work).result()


_WORK: list[tuple[Callable[..., Any], tuple[object, ...]]] = []


def _do_work() -> Any:
    work, arguments = _WORK.pop()
    return work(*arguments)


def _least_cpu(prepare: Callable[[], Callable[[], object]]) -> float:
    """Quick work is tried several times."""
    times, end = [], time.process_time() + _SECONDS_OF_TRIES
    while not times or (len(times) < _TRIES and time.process_time() < end):
        shutil.rmtree("out", ignore_errors=True)
        work, began = prepare(), time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def _time_function(row: Function, smallest: Given, given: Given) -> Timing:
    shutil.rmtree("out", ignore_errors=True)
    row.prepare(smallest)()  # So that imports are left out.
    return Timing(_least_cpu(lambda: row.prepare(given)))


def _time_parsing(files: list[Path]) -> float:
    def parse() -> None:
        for file in files:
            with file.open("rb") as lines:
                for line in lines:
                    json.loads(line)

    return _least_cpu(lambda: parse)


@dataclass
class Timer:
    bench: Bench
    seed: int
    _written: dict[object, Given] = field(default_factory=dict)

    def given(self, input: Input, size: int) -> Given:
        if (key := (input.write, size)) not in self._written:
            given = Given(Path(mkdtemp(dir=self.bench.folder)), size, self.seed)
            _apart(input.write, given)
            self._written[key] = given
        return self._written[key]

    def time(self, row: Row, size: int) -> Timing:
        given = self.given(row.input, size)
        if isinstance(row, Function):
            return _apart(_time_function, row, self.given(row.input, row.input.small), given)
        # The first try of a command may compile its bytecode.
        return min(self._command(row, given) for _ in range(2 if size == row.input.small else 1))

    def parsing(self, input: Input, size: int) -> float:
        return _apart(_time_parsing, list(self.given(input, size).at.glob(input.parsed)))

    def _command(self, row: Command, given: Given) -> Timing:
        shutil.rmtree("out", ignore_errors=True)
        if row.copies_run:
            shutil.copytree(given.at / "old", "out")
        words = [word.format(given, url=self.bench.url()) for word in shlex.split(row.line)]
        stdin = (given.at / row.stdin).read_bytes() if row.stdin else b""
        cost = self.bench.holdfire(*words, code=row.code, stdin=stdin)
        if row.shows and (shows := row.shows.format(given)) not in self.bench.printed():
            sys.exit(f"holdfire {shlex.join(words)} did not print {shows}")
        return Timing(cost.cpu, cost.peak_mb)


def name_of(row: Row) -> str:
    return f"holdfire.{row.name}" if isinstance(row, Function) else row.name.strip()


def _shown(row: Row, seconds: float) -> str:
    if isinstance(row, Command):
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def _line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table(timer: Timer, rows: list[Row], scale: float) -> Iterator[str]:
    yield _line("what", "input: small and large", "small", "large", "× `json.loads`", "peak MB")
    yield "|---|---|--:|--:|--:|--:|"
    for row in rows:
        input, name = row.input, f"`{name_of(row)}`"
        small = timer.time(row, input.small)
        if input.large is None:
            yield _line(name, "", _shown(row, small.cpu), "", "", f"{small.peak_mb:.0f}")
            continue
        size = round(input.large * scale)
        large = timer.time(row, size)
        parsing = input.parsed and timer.parsing(input, size)
        yield _line(
            name,
            f"{input.small:,} and {size:,} {input.unit}",
            _shown(row, small.cpu),
            _shown(row, large.cpu),
            f"{(large.cpu - small.cpu) / parsing:.1f}" if parsing else "",
            f"{large.peak_mb:.0f}" if large.peak_mb else "",
        )


def growth(timer: Timer, rows: list[Row], scale: float) -> Iterator[str]:
    yield _line("what", "input", "a tenth", "all", "growth", "peak MB")
    yield "|---|---|--:|--:|--:|--:|"
    too_fast = []
    for row in (row for row in rows if row.input.large):
        size, name = round(row.input.large * scale), f"`{name_of(row)}`"
        start, tenth, whole = (timer.time(row, n) for n in (row.input.small, size // 10, size))
        # A tenth that takes less than starting does would measure only noise.
        ratio = (whole.cpu - start.cpu) / max(tenth.cpu - start.cpu, start.cpu / 2)
        memory = f"{tenth.peak_mb:.0f} to {whole.peak_mb:.0f}" if whole.peak_mb else ""
        times = (_shown(row, each.cpu) for each in (tenth, whole))
        yield _line(name, f"{size:,} {row.input.unit}", *times, f"{ratio:.1f}", memory)
        too_fast += [name] if ratio > MOST_GROWTH else []
    if too_fast:
        sys.exit(f"Over {MOST_GROWTH} times the CPU for ten times the input: {', '.join(too_fast)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("patterns", nargs="*", default=[""], metavar="PATTERN")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 10**6))
    parser.add_argument("--scale", type=float, default=1, help="multiplies each large size")
    parser.add_argument("--growth", action="store_true", help="compare with a tenth of that size")
    options = parser.parse_args()
    if missing := without_a_row():
        sys.exit(f"Add a row to timings_rows.py for: {', '.join(missing)}")
    every = (*COMMANDS, *FUNCTIONS)
    rows = [row for row in every if any(re.match(p, name_of(row)) for p in options.patterns)]
    if not rows:
        parser.error(f"no row matches; they are {', '.join(dict.fromkeys(map(name_of, every)))}")
    print(f"Seed {options.seed}\n")
    with bench() as ready:
        os.chdir(ready.folder)
        shutil.copy(HERE / "timings_agent.py", ready.folder)
        lines = growth if options.growth else table
        for line in lines(Timer(ready, options.seed), rows, options.scale):
            print(line, flush=True)


if __name__ == "__main__":
    main()
