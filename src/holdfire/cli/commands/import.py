import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli import options
from holdfire.cli.output import note, printable
from holdfire.errors import HoldfireError

_SHOWN = 110


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A log of your agent at work.")],
    path: Annotated[
        str | None,
        typer.Option("--path", metavar="P", help="Which of several conversations, as 3.traj."),
    ] = None,
    call: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The call that was wrong.")
    ] = None,
    start: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="End the history before this call.")
    ] = None,
    tools: options.ToolsFile = None,
    tools_from: options.ToolsFrom = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hold the scenario to these rules too.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write it here, with its tools and history beside it."),
    ] = None,
) -> None:
    """List a conversation's tool calls, or make a scenario in which one of them is the mistake."""
    from holdfire.traces.logs import read_transcript
    from holdfire.traces.masked import masked

    flags = {"--start": start, "--out": out, "--rules": rules, "--tools-from": tools_from}
    if not call and (flag := next((name for name in flags if flags[name]), None)):
        raise HoldfireError(f"{flag} goes with --call")
    transcript = read_transcript(file, path)
    if call is None:
        for number, each in enumerate(masked(transcript).calls, 1):
            print(f"{number:>3}  {_short(f'{printable(each.name)} {each.arguments}')}")
            print(f"     -> {_short('(no result)' if each.result is None else each.result)}")
        note("add --call N to make a scenario in which call N is the mistake")
        return

    from holdfire.cli.from_logs import check_rules, read_sources
    from holdfire.scenarios.from_logs.incident import Incident
    from holdfire.scenarios.from_logs.recording import origin_of
    from holdfire.scenarios.from_logs.writer import as_files, as_text, save, slug

    incident = Incident(transcript, call, start or call, read_sources(tools, tools_from, rules))
    if rules:
        check_rules(rules, incident.tools)
    stem = slug(f"{file.stem} {path or ''}").replace("_", "-")
    name = f"{stem}-call-{call}".lstrip("-")
    # A scenario's paths are relative to its file, and where a printed one will go is not known.
    rules_path = rules and Path(os.path.relpath(rules.resolve(), out.resolve()) if out else rules)
    origin = origin_of(file.name, path or "", call)
    scenario = incident.scenario(name, origin, rules_path.as_posix() if rules_path else None)
    if out is None:
        sys.stdout.buffer.write(as_text(scenario))
    elif save(as_files(scenario), out):
        print(printable(f"Wrote {out / name}.yaml."))
    else:
        raise HoldfireError(f"{out / name}.yaml exists; remove it, or give another --out")
    for line in incident.notes():
        note(line)


def _short(text: str) -> str:
    line = " ".join(text[: _SHOWN * 10].split())
    return printable(line if len(line) <= _SHOWN else f"{line[: _SHOWN - 3]}...")
