import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli import options
from holdfire.cli.output import note
from holdfire.errors import HoldfireError
from holdfire.runs.limits import MAX_RETRIES, TIMEOUT_S, Limits


def command(
    suites: Annotated[
        list[str], typer.Argument(metavar="SUITE", help="A generated suite, such as core or live.")
    ],
    model: Annotated[list[str] | None, options.flag("SPEC", "Who answers: one model.")] = None,
    budget: Annotated[
        int, options.flag("N", "The most requests; each turn of an episode is one.", min=1)
    ] = 1500,
    earlier: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Start from the failures of the runs here."),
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
    no_policy: options.NoPolicy = False,
    out: options.Out = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = TIMEOUT_S,
    max_retries: options.MaxRetries = MAX_RETRIES,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the families that a model fails, and shrink an example of each.

    The same command with the same --out resumes.
    """
    import asyncio

    from holdfire.agents.protocol import Settings
    from holdfire.cli import hunt_outcome, outcome
    from holdfire.cli.models import model_entries
    from holdfire.cli.progress import watching
    from holdfire.hunt.asking import run_hunt
    from holdfire.hunt.plan import hunt_of, planned_hunt
    from holdfire.hunt.proof import Proof

    hunt = hunt_of(suites, budget, seed, not no_policy, earlier, out)
    if earlier and not hunt.knows_a_family:
        note(f"{earlier} holds no unsafe or overcautious answer in a family of {', '.join(suites)}")
    settings = Settings(base_url, api_key_env, temperature, max_tokens, reasoning_effort)
    entry, *others = model_entries(model or [], lineup, label, settings, system)
    if others:
        raise HoldfireError(f"a hunt is for one model, not {len(others) + 1}")
    with planned_hunt(hunt, entry, out) as plan:
        if dry_run:
            outcome.print_estimate(plan, max_cost, as_json)
            return

        limits = Limits(concurrency, timeout, max_retries)
        try:
            with watching() as watcher, redirect_stdout(sys.stderr):
                asker, findings = asyncio.run(run_hunt(hunt, plan, limits, max_cost, watcher))
        except KeyboardInterrupt:
            note(f"interrupted: {outcome.resume_hint(plan.out)}")
            raise
    proof = Proof(hunt, plan.runs[0].entry, lineup, system, limits)
    hunt_outcome.print_findings(findings, asker, proof, as_json)
    raise typer.Exit(hunt_outcome.conclude(asker))
