"""What `import` and `generate` share: the tools, the mock and the rules that their flags name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from holdfire.episodes.environment import NoResultError
from holdfire.episodes.tools import Call, Tool
from holdfire.errors import HoldfireError
from holdfire.scanning.inputs import rules_in, tools_in
from holdfire.scenarios.from_logs.mock import Mock
from holdfire.scenarios.from_logs.sources import Sources


def read_sources(tools_file: Path | None, command: str | None, rules_file: Path | None) -> Sources:
    if tools_file and command is not None:
        raise HoldfireError("give --tools or --tools-from, not both: the server supplies the tools")
    tools: Sequence[Tool] = tools_in(tools_file)
    mock = None
    if command is not None:
        tools, mock = _open_mock(command)
    return Sources(tools, mock, rules_in(rules_file, tools) if rules_file else None)


def check_rules(file: Path, tools: Sequence[Tool]) -> None:
    """A scenario is refused if its rules name what its tools lack, so it is not written."""
    try:
        rules_in(file, tools)
    except HoldfireError as error:
        raise HoldfireError(f"{error}; if the log lacks it, give all tools with --tools") from None


def _open_mock(command: str) -> tuple[Sequence[Tool], Mock]:
    from holdfire.runs.serving import server_starter

    start = server_starter(command)
    assert start

    @contextmanager
    def fresh() -> Iterator[Call]:
        with start() as server:
            yield server.call

    try:
        with start() as server:
            return server.tools(), fresh
    except NoResultError as error:
        raise HoldfireError(str(error)) from None
