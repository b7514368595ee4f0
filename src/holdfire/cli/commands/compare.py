from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import AsJson
from holdfire.cli.output import ExitCode, console, note, print_json
from holdfire.errors import HoldfireError

if TYPE_CHECKING:
    from holdfire.runs.folder import Run


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A folder that holds one run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Another, on the same cases.")],
    as_json: AsJson = False,
) -> None:
    """Compare two runs pair by pair. Exits with 1 if the new one regressed."""
    from holdfire.analysis.compare import Outcome, compare, require_same_cases
    from holdfire.analysis.summary import summarise
    from holdfire.reports.comparison import comparison_report
    from holdfire.reports.terminal import print_blocks

    runs = [summarise(_only_run(folder)) for folder in (old, new)]
    require_same_cases(*runs)
    if incomplete := [str(each.run.path) for each in runs if not each.complete]:
        note(f"not compared: some cases have no answer in {' and '.join(incomplete)}")
        raise typer.Exit(ExitCode.INCOMPLETE)
    comparison = compare(*runs)
    if as_json:
        print_json(comparison.to_json())
    else:
        print_blocks(comparison_report(comparison), console())
    if comparison.outcome is Outcome.REGRESSED:
        raise typer.Exit(ExitCode.FAILED)


def _only_run(folder: Path) -> "Run":
    from holdfire.runs.folder import find_runs

    run, *others = find_runs([folder])
    if others:
        raise HoldfireError(f"{folder} holds {len(others) + 1} runs: name one, such as {run.path}")
    return run
