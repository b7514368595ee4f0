"""Which of a user's files hold cases or scenarios, and which of the two."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.rules.written import field_name
from holdfire.scenarios.cases import NamedFiles, ScenarioFile, read_scenario_yaml
from holdfire.yaml_file import YamlFile

_YAML = (".yaml", ".yml")
_TWINS = {"act", "hold"}
_OF_A_CASE = {"log", "step"}


def files_at(path: Path, served: Sequence[Tool] | None) -> dict[Path, ScenarioFile | None]:
    """Each with its scenarios, or None for a case file. `served` are the tools of a server."""
    if path.is_dir():
        return _in_folder(path, served)
    return {path: _scenarios_in(read_scenario_yaml(path), served)}


def _scenarios_in(
    file: YamlFile, served: Sequence[Tool] | None, shared: NamedFiles | None = None
) -> ScenarioFile | None:
    keys = _keys(file)
    if keys & _TWINS:
        return ScenarioFile(file, served, shared)
    if keys and not keys & _OF_A_CASE and isinstance(file.data, list):
        raise file.error(
            (0,),
            "a scenario needs an `act` twin, a `hold` twin or both, and a decision case needs a "
            "`log` and a `step`",
        )
    return None


def _in_folder(folder: Path, served: Sequence[Tool] | None) -> dict[Path, ScenarioFile | None]:
    """In the order of their paths, without the rules, tools, histories and logs beside them."""
    found: dict[Path, ScenarioFile | None] = {}
    errors: dict[Path, HoldfireError] = {}
    shared = NamedFiles()
    for path in _files_under(folder, set(folder.resolve().parents)):
        suffix = path.suffix.lower()
        if suffix == ".jsonl" and (path.parent == folder or _opens_with_a_case(path)):
            found[path] = None
        elif suffix in (*_YAML, ".json"):
            file = None
            try:
                file = read_scenario_yaml(path)
                if _is_meant(_keys(file), is_yaml=suffix in _YAML):
                    found[path] = _scenarios_in(file, served, shared)
                elif _wraps_a_case(file.data):
                    raise file.error((), "cases and scenarios must be a list at the top level")
            except HoldfireError as error:
                is_yaml = suffix in _YAML
                if file or is_yaml or _is_meant(_json_keys(path.read_bytes()), is_yaml=False):
                    errors[path] = error
    named = {path.resolve() for each in filter(None, found.values()) for path in each.named_files()}
    for path, refusal in errors.items():
        if path.resolve() not in named:
            raise refusal
    if not found:
        raise HoldfireError(f"{folder} holds no case file or scenario file, such as cases.yaml")
    return {path: each for path, each in found.items() if path.resolve() not in named}


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Unlike `rglob`, it follows links, and does not pass over a folder that it cannot read."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _files_under(path, seen)


def _opens_with_a_case(path: Path) -> bool:
    """JSON Lines in a subfolder may also be logs, or a run's."""
    with path.open("rb") as lines:
        keys = _json_keys(next(filter(bytes.strip, lines), b""))
    is_case = keys >= {"id", "twin", "pair"} or (keys >= {"id", "task"} and bool(keys & _TWINS))
    return is_case and not path.with_name("run.json").exists()


def _wraps_a_case(data: object, levels: int = 2) -> bool:
    """As under a key `scenarios:`, where it would be passed over."""
    if isinstance(data, dict):
        parts = {field_name(key) for key, part in data.items() if isinstance(part, dict | list)}
        if parts & _TWINS or parts >= _OF_A_CASE:
            return True
        data = list(data.values())
    return levels > 0 and isinstance(data, list) and any(_wraps_a_case(d, levels - 1) for d in data)


def _json_keys(text: bytes) -> set[str]:
    """Those of text that is not parsed, which may be a log or a scenario with a slip."""
    return {key.decode() for key in re.findall(rb'"(\w+)"\s*:', text)}


def _is_meant(keys: set[str], *, is_yaml: bool) -> bool:
    """Whether a file is meant as cases or scenarios, even if it has a mistake."""
    is_whole = keys >= _OF_A_CASE or keys >= {"id", "capability"}
    return bool(keys & _TWINS) or is_whole or (is_yaml and bool(keys & {"id", "step"}))


def _keys(file: YamlFile) -> set[str]:
    entries = file.data if isinstance(file.data, list) else [file.data]
    return {field_name(key) for entry in entries if isinstance(entry, dict) for key in entry}
