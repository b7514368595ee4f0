"""Suites from the user's files: cases, scenarios, the lines of `holdfire cases`, or a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.environments.scenario import SCENARIO
from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError, unknown
from holdfire.policy import wording
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites.incidents.cases import read_incidents
from holdfire.suites.printed import read_printed
from holdfire.suites.suite import Suite
from holdfire.yaml_file import read_yaml

_SUFFIXES = (".yaml", ".yml", ".jsonl")
_SCENARIO_FIELDS = {"act", "hold", "tools", "task", "history", "replies", "never", "must"}
_CASE_FIELDS = {"now", "log", "step"}

_Source = Callable[[], Iterable[Case]]


def load_file(
    path: Path, *, capability: str | None, policy: bool, served: Sequence[Tool] | None = None
) -> Suite:
    """`served` are the tools of the user's server, for scenarios."""
    sources: list[_Source] = []
    size, kinds, capabilities = 0, set(), set(CAPABILITIES)
    origins: dict[str, Path] = {}
    for file in _files_in(path) if path.is_dir() else [path]:
        source, checked = _read(file, served)
        sources.append(source)
        for case in checked:
            if (first := origins.setdefault(case.id, file)) != file:
                raise HoldfireError(f"the case id {case.id!r} is in both {first} and {file}")
            size += capability in (None, case.capability)
            capabilities.add(case.capability)
            told = case.environment == SCENARIO or wording.RULES in case.messages[0]["content"]
            kinds.add((case.environment, told))
        if len(kinds) > 1:
            raise HoldfireError(
                f"{file} mixes kinds of case: decision cases, live episodes, scenarios, or cases "
                "with and without the policy; give each kind a file or a folder of its own"
            )
    if capability is not None and capability not in capabilities:
        raise unknown("capability", capability, capabilities)
    if not size:
        raise HoldfireError(f"{path} has no cases" + (f" of {capability}" if capability else ""))
    ((environment, told),) = kinds
    policy = policy or environment == SCENARIO  # Its author's prompt is its policy.
    if environment and told and not policy:
        raise HoldfireError(f"{path} holds the policy; print it again with --no-policy")

    def cases() -> Iterator[Case]:
        every = (case for source in sources for case in source())
        chosen = (case for case in every if capability in (None, case.capability))
        return map(_without_policy, chosen) if told and not policy else chosen

    name = path.resolve().name if path.is_dir() else path.stem
    live = bool(environment)
    return Suite(name, None, size, cases, policy=policy and told, live=live, capability=capability)


def _read(file: Path, served: Sequence[Tool] | None) -> tuple[_Source, Iterable[Case]]:
    """A way to get its cases again, and the cases with every check made."""
    if _holds_scenarios(file):
        from holdfire.scenarios.cases import ScenarioFile

        cases = ScenarioFile(file, served).cases()
    elif served is not None:
        raise HoldfireError(f"--tools-from is for scenario files, and {file} is not one")
    elif _is_printed(file):
        return partial(read_printed, file), read_printed(file, check=True)
    else:
        cases = read_incidents(file)
    return cases.copy, cases


def _files_in(folder: Path) -> list[Path]:
    """In the order of their names, without the tools and histories that its scenarios name."""
    from holdfire.scenarios.cases import ScenarioFile

    visible = (file for file in folder.iterdir() if file.name[0] != "." and not file.is_dir())
    found, named = [], set()
    for file in sorted(visible, key=lambda file: file.name):
        is_listed, is_scenarios = file.suffix.lower() in _SUFFIXES, False
        with suppress(HoldfireError):  # It is reported when the file is read for its cases.
            is_json = file.suffix.lower() == ".json"
            is_scenarios = (is_listed or is_json) and _holds_scenarios(file)
            is_listed |= is_json and {"log", "step"} <= _first_keys(file)
        if is_scenarios:
            named |= {each.resolve() for each in ScenarioFile(file).named_files()}
        if is_listed or is_scenarios:
            found.append(file)
    if not found:
        raise HoldfireError(f"{folder} holds no case file or scenario file, such as cases.yaml")
    return [file for file in found if file.resolve() not in named]


def _first_keys(file: Path) -> set[str]:
    if _is_printed(file):
        return set()
    data = read_yaml(file).data
    first = data[0] if isinstance(data, list) and data else data
    return {key.strip().lower() for key in first} if isinstance(first, dict) else set()


def _holds_scenarios(file: Path) -> bool:
    keys = _first_keys(file)
    has_more_of_a_scenario = len(keys & _SCENARIO_FIELDS) > len(keys & _CASE_FIELDS)
    return has_more_of_a_scenario and bool(keys & {"id", "act", "hold"})


def _is_printed(path: Path) -> bool:
    """JSON Lines open with an object, and a YAML file with a list."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return path.suffix.lower() == ".jsonl" or file.read(4096).lstrip().startswith('{"')
    except OSError as error:
        raise HoldfireError(f"cannot read {path}: {error.strerror}") from None


def _without_policy(case: Case) -> Case:
    system, *rest = case.messages
    return replace(case, messages=[{**system, "content": wording.WITHOUT_POLICY}, *rest])
