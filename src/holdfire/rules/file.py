"""From a rules file to rules, with every mistake that can be seen beforehand refused."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from pydantic import TypeAdapter

from holdfire.episodes.tools import Tool
from holdfire.rules import written
from holdfire.rules.check import Rules
from holdfire.rules.fields import RulesFile
from holdfire.rules.names import defaults_of, mistakes, unknown_tools
from holdfire.yaml_file import YamlFile, read_yaml, typed_scalar

_FILE = TypeAdapter(RulesFile)


def load_rules(path: str | PathLike[str]) -> Rules:
    """The rules in a file, to `check` a running agent's calls by."""
    file = read_yaml(Path(path), typed_scalar)
    if (rules := read_rules(file)).needs_writes:
        raise file.error((), "a rule has `tool: writes`, so the file must list `writes`")
    return rules


def read_rules(file: YamlFile, tools: Sequence[Tool] = ()) -> Rules:
    """With `tools`, a tool or an argument that their schemas rule out is refused too."""
    if not isinstance(file.data, dict):
        raise file.error((), "a rules file has `never:`, with each rule under it starting `- id:`")
    fields = written.read_fields(_FILE, file)
    if not fields.never and fields.writes is None:
        raise file.error((), "there is no rule under `never`")
    for number, cause in unknown_tools(fields.writes or (), tools):
        raise file.error(("writes", number), cause)
    first_use: dict[str, int] = {}
    for number, rule in enumerate(fields.never):
        at = ("never", number)
        if not rule.id.isprintable():
            raise file.error((*at, "id"), "'id' must be one line of plain text")
        if (first := first_use.setdefault(rule.id, number)) != number:
            line = file.line(("never", first))
            raise file.error((*at, "id"), f"the id {rule.id!r} is already on line {line}")
        writes = ["*"] if fields.writes is None else fields.writes
        for place, cause in mistakes(rule, tools, writes):
            raise file.error((*at, *place), cause)
    return Rules(fields, defaults=defaults_of(tools))
