from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import AsJson, flag, named_folder
from holdfire.cli.output import ExitCode, console, print_json


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Runs from different times.")],
    baseline: Annotated[
        Path | None,
        flag("DIR", "Compare with the runs here, not with the first.", parser=named_folder),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Follow each label's runs over time.

    Exits with 1 if a label's latest run regressed, else with 3 if one is incomplete.
    """
    from holdfire.analysis.drift import drift
    from holdfire.analysis.summary import summarise
    from holdfire.reports.terminal import print_blocks
    from holdfire.reports.timeline import drift_report
    from holdfire.store.folder import find_runs

    baselines = [summarise(run) for run in find_runs([baseline] if baseline else [])]
    series = drift(map(summarise, find_runs([folder])), baselines)
    if as_json:
        print_json({"series": [each.to_json() for each in series]})
    else:
        print_blocks(drift_report(series), console())
    if any(each.regressed for each in series):
        raise typer.Exit(ExitCode.FAILED)
    if not all(each.latest.summary.complete for each in series):
        raise typer.Exit(ExitCode.INCOMPLETE)
