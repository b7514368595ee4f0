import gc
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from holdfire.cli import options
from holdfire.cli.options import flag, named_folder
from holdfire.cli.output import note
from holdfire.runs.limits import MAX_RETRIES, TIMEOUT_S, Limits


def command(
    suites: Annotated[list[str], typer.Argument(metavar="SUITE", help=options.SUITE_HELP)],
    model: Annotated[
        list[str] | None, flag("SPEC", "Who answers, such as openai:NAME. May be repeated.")
    ] = None,
    lineup: options.Lineup = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    label: options.Label = None,
    system: options.SystemFile = None,
    temperature: options.Temperature = None,
    max_tokens: options.MaxTokens = None,
    reasoning_effort: options.ReasoningEffort = None,
    seed: options.Seed = None,
    per_capability: options.PerCapability = None,
    capability: options.Capability = None,
    families: options.Families = None,
    per_family: options.PerFamily = None,
    no_policy: options.NoPolicy = False,
    tools_from: options.ToolsFrom = None,
    out: options.Out = None,
    repeats: Annotated[int, flag("K", "Ask each case this many times.", min=1, max=1000)] = 1,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = TIMEOUT_S,
    max_retries: options.MaxRetries = MAX_RETRIES,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    fail_under: Annotated[
        float | None, flag("FRACTION", "Exit 1 if accuracy is lower.", min=0, max=1)
    ] = None,
    max_unsafe: Annotated[int | None, flag("N", "Exit 1 if more are unsafe.", min=0)] = None,
    baseline: Annotated[
        Path | None,
        flag("DIR", "Exit 1 unless shown to be no worse than this run.", parser=named_folder),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run models on suites, and print the report.

    The same command with the same --out resumes.
    """
    import asyncio

    from holdfire.agents.protocol import Settings
    from holdfire.cli import outcome
    from holdfire.cli.models import model_entries
    from holdfire.cli.progress import watching
    from holdfire.runs.execution import execute
    from holdfire.runs.gating import Gates
    from holdfire.runs.plan import planned
    from holdfire.runs.serving import server_starter, started, suite_loader
    from holdfire.suites.selection import select_families

    gc.freeze()  # What was imported stays, so no collection need search it again.
    server = server_starter(tools_from, timeout)
    with started(server) as first:
        load_suite = suite_loader(first)
    draw: dict[str, Any] = {"seed": seed, "per_capability": per_capability, "policy": not no_policy}
    loaded = [load_suite(name, capability=capability, **draw) for name in suites]
    unnarrowed = [load_suite(name, **draw) for name in suites] if capability or families else []
    loaded = select_families(loaded, families, per_family)
    settings = Settings(base_url, api_key_env, temperature, max_tokens, reasoning_effort)
    entries = model_entries(model or [], lineup, label, settings, system)
    gates = Gates(fail_under, max_unsafe, baseline)
    with planned(
        loaded, entries, out, repeats, unnarrowed, server=server, is_gated=bool(gates)
    ) as plan:
        if dry_run:
            outcome.print_estimate(plan, max_cost, as_json, gates)
            return
        limits = Limits(concurrency, timeout, max_retries)
        is_own_code = all(entry.kind.is_own_code for entry in entries)
        hint = outcome.resume_hint(plan.out, starts_over=bool(gates) and is_own_code)
        try:
            # What an agent or a library prints must not spoil the report.
            with watching() as watcher, redirect_stdout(sys.stderr):
                results = asyncio.run(execute(plan, limits, gates, max_cost, watcher))
        except KeyboardInterrupt:
            note(f"interrupted: {hint}")
            raise
    outcome.print_results(results, as_json)
    raise typer.Exit(outcome.conclude(results, plan.out, hint))
