from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import SUITE_HELP, AsJson, ToolsFrom
from holdfire.cli.output import ExitCode, console, print_json, printable

if TYPE_CHECKING:
    from holdfire.audit.check import Check

_RESULTS = {True: ("pass", "green"), False: ("FAIL", "bold red"), None: ("skip", "yellow")}


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SUITE]...", help=SUITE_HELP)
    ] = None,
    tools_from: ToolsFrom = None,
    as_json: AsJson = False,
) -> None:
    """Check the benchmark itself: by default, every version of every suite."""
    from holdfire.audit.battery import audit
    from holdfire.audit.scenarios import check_scenarios
    from holdfire.reports.text import counted
    from holdfire.runs.serving import server_starter, started, suite_loader
    from holdfire.suites.catalog import releases

    names = names or [release.spec for release in releases()]
    start = server_starter(tools_from)
    with started(start) as server:
        load = suite_loader(server)
    suites = [load(name, policy=True) for name in dict.fromkeys(names)]
    checks = []
    for suite in suites:
        own = list(check_scenarios(suite.name, list(suite), start) if start else audit(suite))
        checks += own
        if not as_json:
            _print_table(f"{suite.spec}: {counted(suite.size, 'case')}", own)
    counts = Counter(check.passed for check in checks)
    if as_json:
        print_json({"passed": not counts[False], "checks": [asdict(check) for check in checks]})
    else:
        print(f"{counts[True]} passed, {counts[False]} failed, {counts[None]} skipped")
    if counts[False]:
        raise typer.Exit(ExitCode.FAILED)


def _print_table(title: str, checks: list["Check"]) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    columns = Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold")
    table = Table(*columns, box=None, show_header=False)
    for check in checks:
        table.add_row(Text(*_RESULTS[check.passed]), check.name, printable(check.figure))
    console().print(Text(printable(title), "bold"), table, "")
