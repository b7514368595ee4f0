from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.output import console
from holdfire.errors import HoldfireError


def command(
    case_id: Annotated[str, typer.Argument(metavar="CASE_ID", help="As a report gives it.")],
    run: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Take the case from the runs here, with their replies."),
    ] = None,
    only_try: Annotated[
        int | None,
        typer.Option("--try", metavar="N", min=1, help="With --run, show only this try."),
    ] = None,
) -> None:
    """Show a case as the model sees it, the answer and why, and how its twin differs."""
    from holdfire.reports.case_view import ShownCase, find_in_runs, print_case
    from holdfire.store.folder import find_runs

    if run:
        found = find_in_runs(case_id, find_runs([run], hunts=True))
    else:
        from holdfire.suites.catalog import find_case

        try:
            case, twin = find_case(case_id)
        except HoldfireError as error:
            raise HoldfireError(f"{error} For a case from your own file, add --run DIR") from None
        found = [ShownCase(case, twin, runs=[])]
    for shown in found:
        print_case(shown, console(), only_try)
