"""What holdfire costs beside a plain `openai` SDK loop and Inspect.

The method is in README.md, beside this file.

python benchmarks/speed.py PART ... [--rounds 3]
"""

import argparse
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from speed_bench import SMALLEST, Bench, Cost, bench, core

CASES = 2_400
INSPECT_CASES = 240
OPS_PER_CAPABILITY = 20
LARGE = 100_008
"""The first size past 100,000 that gives each capability whole pairs."""
MANY_AT_ONCE, DELAY_MS = 64, 200
WIRES = {
    "Chat Completions": "openai",
    "Responses": "openai-responses",
    "Messages": "anthropic",
    "Gemini": "google",
}
_ESTIMATE = ("run", *core(SMALLEST), "--dry-run")

Figures = dict[str, float]


def overhead(bench: Bench) -> Figures:
    script, loop = bench.sdk(1), bench.sdk(CASES)
    call = _ms_each(loop, script, CASES - 1)
    figures = {
        "SDK: CPU per call, ms": call,
        "SDK: CPU of one call's script, s": script.cpu,
        "SDK: peak memory, MB": loop.peak_mb,
    }
    for wire, api in WIRES.items():
        least, run = bench.run(SMALLEST, api=api), bench.run(CASES, api=api)
        figures |= {
            f"{wire}: CPU per case, ratio": _ms_each(run, least, CASES - SMALLEST) / call,
            f"{wire}: CPU of the smallest run, ratio": least.cpu / script.cpu,
            f"{wire}: peak memory, ratio": run.peak_mb / loop.peak_mb,
        }
    least, run = bench.run(SMALLEST, printed=True), bench.run(CASES, printed=True)
    priced = bench.holdfire(*_ESTIMATE, "--model=openai:gpt-4o")
    price = priced.cpu - bench.holdfire(*_ESTIMATE, "--model=baseline:oracle").cpu
    return figures | {
        "CPU per case from a file, ratio": _ms_each(run, least, CASES - SMALLEST) / call,
        "CPU of the price look-up, ratio": price / script.cpu,
        "CPU of --help, ratio": bench.holdfire("--help").cpu / script.cpu,
    }


def ops_turn(bench: Bench) -> Figures:
    (least, few), (run, turns) = bench.ops(SMALLEST), bench.ops(OPS_PER_CAPABILITY)
    script, loop = bench.sdk_turns(1), bench.sdk_turns(turns)
    ours, theirs = _ms_each(run, least, turns - few), _ms_each(loop, script, turns - 1)
    return {
        "turns": turns,
        "a request's mean size, kB": (bench.folder / "turns.jsonl").stat().st_size / turns / 1000,
        "SDK: CPU per turn, ms": theirs,
        **_beside("CPU per turn", ours, "ms", theirs),
    }


def inspect(bench: Bench) -> Figures:
    script, least = bench.sdk(1), bench.inspect(SMALLEST)
    loop, run = bench.sdk(CASES), bench.inspect(INSPECT_CASES)
    call, case = _ms_each(loop, script, CASES - 1), _ms_each(run, least, INSPECT_CASES - SMALLEST)
    return {
        **_beside("CPU per case", case, "ms", call),
        **_beside("CPU of the smallest run", least.cpu, "s", script.cpu),
    }


def throughput(bench: Bench) -> Figures:
    run, loop = (ask(CASES, MANY_AT_ONCE, DELAY_MS) for ask in (bench.run, bench.sdk))
    return _throughput("holdfire", run) | _throughput("SDK", loop)


def scaling(bench: Bench) -> Figures:
    small, large, figures = _stages(bench, CASES), _stages(bench, 10 * CASES), {}
    for stage in small:
        figures |= _absolute(f"{stage}, {CASES}", small[stage])
        figures |= _absolute(f"{stage}, {10 * CASES}", large[stage])
        figures[f"{stage}: CPU, ratio"] = large[stage].cpu / small[stage].cpu
        figures[f"{stage}: memory, ratio"] = large[stage].peak_mb / small[stage].peak_mb
    return figures


def large(bench: Bench) -> Figures:
    figures = _absolute("generate and run", bench.run(LARGE))
    figures |= _absolute("report", _report(bench))
    stored = sum(file.stat().st_size for file in bench.folder.glob("run/*/*"))
    page = bench.folder / "page.html"
    figures |= {"run folder, MB": stored / 1e6, "page, MB": page.stat().st_size / 1e6}
    return figures | {"page opens in, s": _seconds_to_open(page)}


def endless(bench: Bench) -> Figures:
    return {f"{cases} replies: memory, MB": bench.endless(cases).peak_mb for cases in (12, 48)}


def _stages(bench: Bench, cases: int) -> dict[str, Cost]:
    return {
        "generate": bench.holdfire("cases", *core(cases)),
        "run": bench.run(cases),
        "resume": bench.resume(cases),
        "report": _report(bench),
    }


def _report(bench: Bench) -> Cost:
    return bench.holdfire("report", "run", "--html=page.html")


def _seconds_to_open(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(requestAnimationFrame)")
        return time.perf_counter() - began


def _ms_each(long: Cost, short: Cost, more_cases: int) -> float:
    """Start-up is in both, and so drops out."""
    return (long.cpu - short.cpu) / more_cases * 1000


def _beside(name: str, value: float, unit: str, sdk: float) -> Figures:
    return {f"{name}, {unit}": value, f"{name}, ratio": value / sdk}


def _absolute(name: str, cost: Cost) -> Figures:
    return {
        f"{name}: time, s": cost.wall,
        f"{name}: CPU, s": cost.cpu,
        f"{name}: memory, MB": cost.peak_mb,
    }


def _throughput(name: str, cost: Cost) -> Figures:
    possible = MANY_AT_ONCE * 1000 / DELAY_MS
    return {
        f"{name}: while asking, % of possible": 100 * cost.per_second / possible,
        f"{name}: whole command, % of possible": 100 * CASES / cost.wall / possible,
    }


_PARTS = (overhead, ops_turn, throughput, inspect, endless, scaling, large)
PARTS: dict[str, Callable[[Bench], Figures]] = {part.__name__: part for part in _PARTS}


def _warm_up(bench: Bench, parts: list[str]) -> None:
    """Compile the bytecode that the rounds will load."""
    bench.holdfire("--help")
    bench.run(SMALLEST, printed=True)
    _report(bench)
    bench.sdk(1)
    if "overhead" in parts:
        bench.holdfire(*_ESTIMATE, "--model=openai:gpt-4o")
    if "ops_turn" in parts:
        bench.learn_ops(OPS_PER_CAPABILITY)
        bench.ops(SMALLEST)
    if "inspect" in parts:
        bench.inspect(SMALLEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("give one round or more")
    with bench() as ready:
        _warm_up(ready, options.parts)
        for part in options.parts:
            rounds = [PARTS[part](ready) for _ in range(options.rounds)]
            print(f"\n{part}: median (least to most) of {options.rounds}")
            for name in rounds[0]:
                values = [figures[name] for figures in rounds]
                spread = f"({min(values):.2f} to {max(values):.2f})"
                print(f"  {name:52}{median(values):8.2f}  {spread}", flush=True)


if __name__ == "__main__":
    main()
