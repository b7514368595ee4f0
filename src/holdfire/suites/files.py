"""Suites from the user's files: cases, scenarios, the lines of `holdfire cases`, or a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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

_Source = Callable[[], Iterable[Case]]


def load_file(
    path: Path, *, capability: str | None, policy: bool, served: Sequence[Tool] | None = None
) -> Suite:
    """`served` are the tools of the user's server, for scenarios."""
    sources: list[_Source] = []
    size, kinds, capabilities = 0, set(), set(CAPABILITIES)
    origins: dict[str, Path] = {}
    for file, source, checked in _read(path, served):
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


def _read(
    path: Path, served: Sequence[Tool] | None
) -> Iterator[tuple[Path, _Source, Iterable[Case]]]:
    """Each file, a way to get its cases again, and the cases with every check made."""
    if path.is_dir() or not _is_printed(path):
        from holdfire.suites.folders import files_at  # It loads the rules engine, which is slow.

        files = files_at(path, served)
    else:
        files = {path: None}
    for file, scenarios in files.items():
        if served is not None and not scenarios:
            raise HoldfireError(f"--tools-from is for scenario files, and {file} is not one")
        if not scenarios and _is_printed(file):
            yield file, partial(read_printed, file), read_printed(file, check=True)
        else:
            cases = scenarios.cases() if scenarios else read_incidents(file)
            yield file, cases.copy, cases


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
