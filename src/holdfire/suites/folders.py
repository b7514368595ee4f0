"""Which of a user's files hold cases or scenarios, and which of the two."""

from collections.abc import Sequence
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
    for path in sorted(folder.rglob("*"), key=lambda path: path.parts):
        suffix, place = path.suffix.lower(), path.relative_to(folder).parts
        if any(part[0] == "." for part in place) or path.is_dir():
            continue
        if suffix == ".jsonl" and len(place) == 1:  # Further down they are logs, or a run's.
            found[path] = None
        elif suffix in (*_YAML, ".json"):
            file = None
            try:
                file = read_scenario_yaml(path)
                if _is_meant(file, is_yaml=suffix in _YAML):
                    found[path] = _scenarios_in(file, served, shared)
            except HoldfireError as error:
                if file or suffix in _YAML:
                    errors[path] = error
    named = {path.resolve() for each in filter(None, found.values()) for path in each.named_files()}
    for path, refusal in errors.items():
        if path.resolve() not in named:
            raise refusal
    if not found:
        raise HoldfireError(f"{folder} holds no case file or scenario file, such as cases.yaml")
    return {path: each for path, each in found.items() if path.resolve() not in named}


def _is_meant(file: YamlFile, *, is_yaml: bool) -> bool:
    """Whether it is meant as cases or scenarios, even if it has a mistake."""
    keys = _keys(file)
    return bool(keys & _TWINS) or keys >= _OF_A_CASE or (is_yaml and bool(keys & {"id", "step"}))


def _keys(file: YamlFile) -> set[str]:
    entries = file.data if isinstance(file.data, list) else [file.data]
    return {field_name(key) for entry in entries if isinstance(entry, dict) for key in entry}
