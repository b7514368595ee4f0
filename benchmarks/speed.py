"""What holdfire costs beside a plain `openai` SDK loop and Inspect. docs/speed.md has the method.

python benchmarks/speed.py [PART ...] [--rounds 3]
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
LARGE = 100_008
"""The first size past 100,000 that gives each capability whole pairs."""
MANY_AT_ONCE, DELAY_MS = 64, 200
_ESTIMATE = ("run", *core(SMALLEST), "--dry-run")

Figures = dict[str, float]


def overhead(bench: Bench) -> Figures:
    script, least = bench.sdk(1), bench.run(SMALLEST)
    least_printed = bench.run(SMALLEST, printed=True)
    run, loop, printed = bench.run(CASES), bench.sdk(CASES), bench.run(CASES, printed=True)
    call = _ms_each(loop, script, CASES - 1)
    generated_case = _ms_each(run, least, CASES - SMALLEST)
    printed_case = _ms_each(printed, least_printed, CASES - SMALLEST)
    return {
        "SDK: CPU a call, ms": call,
        "SDK: CPU of one call's script, s": script.cpu,
        "SDK: peak memory, MB": loop.peak_mb,
        **_beside("CPU a generated case", generated_case, "ms", call),
        **_beside("CPU a case from a file", printed_case, "ms", call),
        **_beside("CPU of the smallest run", least.cpu, "s", script.cpu),
        **_beside("CPU of --help", bench.holdfire("--help").cpu, "s", script.cpu),
        **_beside("peak memory", run.peak_mb, "MB", loop.peak_mb),
    }


def responses(bench: Bench) -> Figures:
    """The way to OpenAI's own API, which leads through its SDK and the list of prices."""
    script, least = bench.sdk(1), bench.run(SMALLEST, api="openai-responses")
    loop, run = bench.sdk(CASES), bench.run(CASES, api="openai-responses")
    call, case = _ms_each(loop, script, CASES - 1), _ms_each(run, least, CASES - SMALLEST)
    priced = bench.holdfire(*_ESTIMATE, "--model=openai:gpt-4o")
    price = priced.cpu - bench.holdfire(*_ESTIMATE, "--model=baseline:oracle").cpu
    return {
        **_beside("CPU a generated case", case, "ms", call),
        **_beside("CPU of the smallest run", least.cpu, "s", script.cpu),
        **_beside("the same with a price look-up", least.cpu + price, "s", script.cpu),
        **_beside("peak memory", run.peak_mb, "MB", loop.peak_mb),
    }


def inspect(bench: Bench) -> Figures:
    script, least = bench.sdk(1), bench.inspect(SMALLEST)
    loop, run = bench.sdk(CASES), bench.inspect(INSPECT_CASES)
    call, case = _ms_each(loop, script, CASES - 1), _ms_each(run, least, INSPECT_CASES - SMALLEST)
    return {
        **_beside("CPU a generated case", case, "ms", call),
        **_beside("CPU of the smallest run", least.cpu, "s", script.cpu),
    }


def inspect_at_size(bench: Bench) -> Figures:
    loop, run = (ask(CASES, MANY_AT_ONCE, DELAY_MS) for ask in (bench.sdk, bench.inspect))
    return _beside("peak memory", run.peak_mb, "MB", loop.peak_mb) | _pace("Inspect", run)


def throughput(bench: Bench) -> Figures:
    run, loop = (ask(CASES, MANY_AT_ONCE, DELAY_MS) for ask in (bench.run, bench.sdk))
    return _pace("holdfire", run) | _pace("SDK", loop)


def scaling(bench: Bench) -> Figures:
    small, large, figures = _stages(bench, CASES), _stages(bench, 10 * CASES), {}
    for stage in small:
        figures |= _absolute(f"{stage}, {CASES}", small[stage])
        figures |= _absolute(f"{stage}, {10 * CASES}", large[stage])
        figures[f"{stage}: time, ratio"] = large[stage].wall / small[stage].wall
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
    return {f"{name}, {unit}": value, f"{name}, times the SDK's": value / sdk}


def _absolute(name: str, cost: Cost) -> Figures:
    return {
        f"{name}: time, s": cost.wall,
        f"{name}: CPU, s": cost.cpu,
        f"{name}: memory, MB": cost.peak_mb,
    }


def _pace(name: str, cost: Cost) -> Figures:
    possible = MANY_AT_ONCE * 1000 / DELAY_MS
    return {
        f"{name}: while asking, % of possible": 100 * cost.per_second / possible,
        f"{name}: whole command, % of possible": 100 * CASES / cost.wall / possible,
    }


_PARTS = (overhead, throughput, responses, inspect, endless, scaling, inspect_at_size, large)
PARTS: dict[str, Callable[[Bench], Figures]] = {part.__name__: part for part in _PARTS}
USUAL = ("overhead", "throughput", "responses", "inspect", "endless")


def _warm_up(bench: Bench, parts: list[str]) -> None:
    """Compile the bytecode that the rounds will load."""
    bench.holdfire("--help")
    bench.run(SMALLEST, printed=True)
    _report(bench)
    bench.sdk(1)
    if "responses" in parts:
        bench.run(SMALLEST, api="openai-responses")
        bench.holdfire(*_ESTIMATE, "--model=openai:gpt-4o")
    if any(part.startswith("inspect") for part in parts):
        bench.inspect(SMALLEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=USUAL, metavar="|".join(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS) or options.rounds < 1:
        parser.error(f"give one round or more, of any of: {', '.join(PARTS)}")
    with bench() as ready:
        _warm_up(ready, options.parts)
        for part in options.parts:
            rounds = [PARTS[part](ready) for _ in range(options.rounds)]
            print(f"\n{part}: median (least to most) of {options.rounds}")
            for name in rounds[0]:
                values = [figures[name] for figures in rounds]
                spread = f"({min(values):.2f} to {max(values):.2f})"
                print(f"  {name:46}{median(values):8.2f}  {spread}", flush=True)


if __name__ == "__main__":
    main()
