import shlex
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli import options
from holdfire.cli.output import note, printable
from holdfire.errors import HoldfireError

if TYPE_CHECKING:
    from holdfire.scenarios.from_logs.generate import Coverage


def command(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOGS...", help="Log files, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the scenario files here.")],
    tools: options.ToolsFile = None,
    tools_from: options.ToolsFrom = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use no call that broke one of these rules.")
    ] = None,
    per_tool: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="How many calls of each tool to use.")
    ] = 1,
) -> None:
    """Write tests of the six capabilities on your own tools, from logs of your agent at work.

    It calls no model, and never overwrites a file.
    """
    from holdfire.cli.from_logs import read_sources
    from holdfire.reports.text import counted
    from holdfire.scanning.inputs import logs_under
    from holdfire.scenarios.from_logs.generate import Generator
    from holdfire.scenarios.from_logs.writer import BULK_FOLDER, save
    from holdfire.traces.logs import Unread, read_log

    if out.exists() and not out.is_dir():
        raise HoldfireError(f"--out takes a folder, and {out} is a file")
    generator = Generator(read_sources(tools, tools_from, rules), per_tool)
    own, read = out.resolve(), 0
    for file in logs_under(logs, tools):
        if own / BULK_FOLDER in file.resolve().parents:
            continue
        for found in read_log(file):
            if isinstance(found, Unread):
                note(f"warning: passed over {file}: {found.cause}")
            else:
                generator.add(file, found)
                read += 1
    if not read:
        raise HoldfireError("there is no conversation to generate from")
    coverage = list(generator.coverage())
    pairs = [files for each in coverage for files in each.pairs]
    written = sum(save(files, out) for files in pairs)
    if coverage:
        _print_coverage(coverage)
    for line in generator.notes():
        note(line)
    if not pairs:
        raise HoldfireError(f"no pair could be made from {counted(read, 'conversation')}")
    summary = f"Wrote {counted(written, 'pair')} to {out}, from {counted(read, 'conversation')}."
    kept = f" Left {counted(len(pairs) - written, 'file')} that existed unchanged."
    print(printable(summary + kept * (written < len(pairs))))
    served = [] if tools_from is None else ["--tools-from", tools_from]
    print(printable(f"Next: {shlex.join(['holdfire', 'run', str(out), *served])} --model MODEL"))
    note("warning: the files may hold customers' data; read them before you commit or share them")


def _print_coverage(coverage: list["Coverage"]) -> None:
    from holdfire.policy.decisions import CAPABILITIES

    counts = {(each.tool, each.capability): len(each.pairs) or "-" for each in coverage}
    rows = {"pairs": [name.replace("_", " ") for name in CAPABILITIES]}
    for tool in (each.tool for each in coverage):
        rows[f"  {printable(tool)}"] = [
            str(counts.get((tool, name), "")).rjust(len(name)) for name in CAPABILITIES
        ]
    width = max(map(len, rows))
    for label, cells in rows.items():
        print("  ".join([label.ljust(width), *cells]).rstrip())
    print()
    reasons: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in coverage:
        if each.left_out:
            reasons[each.left_out][each.tool].append(each.capability.replace("_", " "))
    for reason, tools in reasons.items():
        print(printable(f"Left out, because {reason}:"))
        for tool, capabilities in tools.items():
            print(printable(f"  {tool}: {', '.join(capabilities)}"))
    if reasons:
        print()
