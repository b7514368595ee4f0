"""The files and the rules that a scan is given."""

import json
from collections.abc import Sequence
from pathlib import Path

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.masking.credentials import mask
from holdfire.rules.check import Rules
from holdfire.rules.file import read_rules
from holdfire.rules.values import exactly
from holdfire.scanning.tally import Tally
from holdfire.traces.documents import read_data
from holdfire.traces.logs import log_files
from holdfire.traces.writes import likely_writes
from holdfire.yaml_file import read_yaml, typed_scalar

STARTER_RULES = Path(__file__).with_name("starter.yaml")


def logs_under(paths: Sequence[Path], tools: Path | None = None) -> list[Path]:
    """The tools file is no log, though it may lie among them."""
    for path in paths:
        if not path.exists():
            raise HoldfireError(f"there is no file or folder {path}")
    files = [file for file in log_files(paths) if not (tools and is_same_file(file, tools))]
    if not files:
        raise HoldfireError(f"found no .json or .jsonl log in {', '.join(map(str, paths))}")
    return files


def is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def tools_in(file: Path | None) -> list[Tool]:
    if file is None:
        return []
    from holdfire.traces.tool_lists import read_tools  # It is slow to import.

    data = read_data(file)
    try:
        return read_tools(data)
    except HoldfireError as error:
        raise HoldfireError(f"{file}: {error}") from None


def rules_in(file: Path | None, tools: Sequence[Tool]) -> Rules:
    """The starter rules name tools that an agent may not have, so they are not held to `tools`."""
    return read_rules(read_yaml(file or STARTER_RULES, typed_scalar), tools if file else ())


def starter_text(tally: Tally, tools: Sequence[Tool]) -> str:
    """The starter rules as a file to edit, with the tools of these logs."""
    listed = likely_writes([tool.name for tool in tools], [tool.to_json() for tool in tools])
    writes = tally.guessed_writes.union(listed)
    lines = [
        "# The tools that change something, going by their annotations or names. Check the list.",
        "writes:" if writes else "writes: []",
        *(f"  - {_as_pattern(name)}" for name in sorted(writes)),
        *(f"  # - {_as_pattern(name)}" for name in sorted(tally.calls.keys() - writes)),
    ]
    return "\n".join([*lines, "", STARTER_RULES.read_text("utf-8")])


def _as_pattern(name: str) -> str:
    pattern = "".join(char if char.isprintable() else "*" for char in exactly(mask(name)))
    return json.dumps(pattern, ensure_ascii=False)
