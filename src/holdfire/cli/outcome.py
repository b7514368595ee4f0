"""What `run` prints when it is done or only estimating, and the exit code that it earns."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from holdfire.cli.output import ExitCode, console, note, print_json, printable
from holdfire.runs.estimate import OUTPUT_TOKENS
from holdfire.runs.execution import RunOutcome
from holdfire.runs.gating import Gates
from holdfire.runs.plan import Plan, PlannedRun


def print_results(results: Sequence[RunOutcome], as_json: bool) -> None:
    if as_json:
        from holdfire.reports.advice import advise

        summaries = [result.summary for result in results]
        runs = [summary.to_json() for summary in summaries]
        print_json({"runs": runs, "recommendation": advise(summaries).to_json()})
    elif kept := [result.summary for result in results if not result.discarded]:
        from holdfire.reports.terminal import print_report

        print_report(kept, console())


def conclude(results: Sequence[RunOutcome], out: Path, hint: str) -> ExitCode:
    """Say what went wrong, last, where it will be read."""
    for line in chain.from_iterable(dict.fromkeys(map(_closing_lines, results))):
        note(line)
    if any(result.misconfigured for result in results):
        if any(result.summary.overall.answered for result in results):
            note(hint)
        return ExitCode.USAGE
    if not all(result.complete for result in results):
        note(hint)
        return ExitCode.INCOMPLETE
    note(f"stored in {out}")
    return ExitCode.FAILED if any(r.gate and not r.gate.passed for r in results) else ExitCode.DONE


def resume_hint(out: Path, starts_over: bool = False) -> str:
    if starts_over:
        return f"the answers so far are in {out}, but a gate asks your own agent everything again"
    return f"every answer so far is kept; to resume, run the same command with --out {out}"


def _closing_lines(result: RunOutcome) -> tuple[str, ...]:
    gate, summary = result.gate, result.summary
    if not result.complete:
        return (f"error: {result.why_incomplete()}",)
    if gate is None:
        return ()
    against = f", against {gate.baseline}" if gate.baseline else ""
    verdict = f"gate {gate.word}: {summary.label} on {summary.suite}{against}"
    return verdict, *(f"  {line}" for line in gate.lines)


def print_estimate(
    plan: Plan, max_cost: float | None, as_json: bool, gates: Gates | None = None
) -> None:
    gate_of = gates.for_runs(plan.runs) if gates else {}
    is_sequential = bool(gates and gates.baseline)
    rows, at_most = [], []
    for run in plan.runs:
        usual, most_further = gate_of[run.path].further_tries() if is_sequential else (0, 0)
        rows.append(_estimate(run, run.to_ask + usual))
        at_most.append(_estimate(run, run.to_ask + most_further))
    total = _total(rows)
    if is_sequential:
        total["at_most"] = _total(at_most)
    costs = [row["cost_usd"] for row in rows]
    if max_cost is not None and (known := sum(filter(None, costs))) > max_cost:
        smaller = "a smaller set (hosted, --per-capability N or --capability KEY), fewer models"
        smaller = "a lower --budget" if plan.runs[0].info.hunt else smaller
        note(
            f"warning: about ${known:,.3f} is over --max-cost {max_cost:g}, so the run would stop "
            f"incomplete, with no rates. Choose {smaller}, or a higher cap"
        )
    if as_json:
        print_json(total | {"runs": rows})
        return
    for row in rows:
        print(printable(f"{row['label']} on {row['suite']}: {_in_words(row)}"))
    print(f"In all: {_in_words(total)}. Nothing was asked.")
    if "at_most" in total:
        most = _in_words(total["at_most"])
        print(f"That includes the gate's usual further tries. At most: {most}.")
    print(f"This allows {OUTPUT_TOKENS} output tokens a reply; long reasoning costs more.")
    played = {r.info.suite: r.requests_per_trial for r in plan.runs if r.requests_per_trial > 1}
    for suite, turns in played.items():
        allowed = f"It allows {turns:.0f} requests per episode of {suite}"
        print(printable(f"{allowed}; the model decides how many it takes."))


def _total(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    total = {"requests": sum(row["requests"] for row in rows)}
    for name in ("cost_usd", "cost_without_cache_usd"):
        costs = [row[name] for row in rows]
        total[name] = None if None in costs else round(sum(costs), 12)
    return total


def _estimate(run: PlannedRun, trials: int) -> dict[str, Any]:
    usage, price = run.estimate(trials), run.entry.price
    uncached = price.cost_without_cache(usage) if price else None
    return {
        "label": run.entry.label,
        "suite": run.info.suite,
        "requests": round(trials * run.requests_per_trial),
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": 0.0 if run.entry.is_free else run.estimated_cost(trials),
        "cost_without_cache_usd": 0.0 if run.entry.is_free else uncached,
    }


def _in_words(estimate: dict[str, Any]) -> str:
    cost = estimate["cost_usd"]
    money = "cost unknown" if cost is None else f"about ${cost:,.3f}" if cost else "no cost"
    if cost and round(uncached := estimate["cost_without_cache_usd"], 3) > round(cost, 3):
        money += f" (${uncached:,.3f} without the provider's cache)"
    return f"{estimate['requests']:,} requests, {money}"
