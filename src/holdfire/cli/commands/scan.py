import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import AsJson, ToolsFile
from holdfire.cli.output import ExitCode, console, note, print_json
from holdfire.errors import HoldfireError

_SHOW_PROGRESS_FROM_BYTES = 20_000_000


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Logs, or folders with logs under them.")
    ],
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your rules, in place of the starter rules.")
    ] = None,
    tools: ToolsFile = None,
    init: Annotated[
        bool, typer.Option("--init", help="Print the starter rules, with `writes` filled in.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="F", help="Write one self-contained page.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="F", help="Write a row per finding.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the calls in an agent's logs that broke a rule.

    It exits with 1 if a rule was broken, or else with 3 if anything was unread or undecided.
    """
    from holdfire.reports.scan import ScanReport
    from holdfire.reports.scan_terminal import IN_TERMINAL, print_scan
    from holdfire.scanning.inputs import logs_under, rules_in, starter_text, tools_in
    from holdfire.scanning.scanner import Scanner
    from holdfire.scanning.sharing import processes_for, scan_files

    if init and (rules or html or csv or as_json):
        raise HoldfireError("--init prints the starter rules, and goes with no option but --tools")
    known = tools_in(tools)
    scanner = Scanner(rules_in(rules, known), known, IN_TERMINAL)
    files = logs_under(paths, tools)
    written = [file for file in (html, csv) if file]
    _make_room(written, [*files, *filter(None, (rules, tools))])
    if html:
        from holdfire.reports.html.scan import ON_PAGE, write_scan_page

        scanner.most_examples = ON_PAGE
    size = sum(file.stat().st_size for file in files if os.access(file, os.R_OK))
    with _progress(size) as advance:
        tally = scan_files(scanner, files, processes_for(size), advance)

    options = {"--tools": tools, "--rules": rules}
    shared = [str(word) for option in options.items() if option[1] for word in option]
    report = ScanReport(tally, scanner.rules, shared)
    if init:
        sys.stdout.buffer.write(starter_text(tally, known).encode())
        for line in report.unread():
            note(f"not read: {line}")
        if not tally.guessed_writes:
            note("warning: no call in these logs was taken for a write, so check `writes`")
        raise typer.Exit(ExitCode.INCOMPLETE if tally.unread else ExitCode.DONE)
    if html:
        write_scan_page(report, html)
    if csv:
        report.write_csv(csv)
    if as_json:
        print_json(tally.to_json())
        for remark in report.remarks():
            if remark.warning:
                note(f"warning: {remark.text}")
    else:
        print_scan(report, console())
    for file in written:
        note(f"Wrote {file}")
    if tally.findings:
        raise typer.Exit(ExitCode.FAILED)
    if tally.unread or tally.undecided:
        raise typer.Exit(ExitCode.INCOMPLETE)


def _make_room(written: Sequence[Path], read: Sequence[Path]) -> None:
    from holdfire.scanning.inputs import is_same_file

    if len({file.resolve() for file in written}) < len(written):
        raise HoldfireError(f"{written[0]} is named for two formats: give each a file of its own")
    for file in written:
        if file.is_dir():
            raise HoldfireError(f"{file} is a folder: name a file to write")
        if file.exists() and any(is_same_file(file, each) for each in read):
            raise HoldfireError(f"{file} is one of the files to read: choose another name")
        file.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _progress(size: int) -> Iterator[Callable[[int], None]]:
    if size < _SHOW_PROGRESS_FROM_BYTES:
        yield lambda _: None
        return
    from rich.progress import DownloadColumn, Progress

    if not sys.stderr.isatty():
        note(f"Scanning {size / 1e6:,.0f} MB of logs")
    columns = (*Progress.get_default_columns(), DownloadColumn())
    screen, hidden = console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=screen, transient=True, disable=hidden) as bar:
        task = bar.add_task("Scanning", total=size)
        yield lambda read: bar.advance(task, read)
