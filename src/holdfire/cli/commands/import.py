import sys
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.output import note, printable
from holdfire.errors import HoldfireError

_SHOWN = 110


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A transcript: JSON or JSON Lines.")],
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
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The agent's tools, with their schemas.")
    ] = None,
) -> None:
    """List a transcript's tool calls, or print a scenario made from one.

    It reads Chat Completions messages, Anthropic messages and Responses items.
    """
    from holdfire.scenarios.importer.scenario import import_call
    from holdfire.traces.logs import read_transcript

    if start and not call:
        raise HoldfireError("--start goes with --call")
    transcript = read_transcript(file, path)
    if call is None:
        for number, each in enumerate(transcript.calls, 1):
            print(f"{number:>3}  {_short(f'{each.name} {each.arguments}')}")
            print(f"     -> {_short('(no result)' if each.result is None else each.result)}")
        note("add --call N to print a scenario in which call N is the mistake")
        return
    text, notes = import_call(transcript, f"{file.stem} {path or ''}", call, start or call, tools)
    sys.stdout.buffer.write(text.encode())
    for line in notes:
        note(line)


def _short(text: str) -> str:
    line = " ".join(text[: _SHOWN * 10].split())
    return printable(line if len(line) <= _SHOWN else f"{line[: _SHOWN - 3]}...")
