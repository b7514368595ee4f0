"""From a scenario file to cases that hold all that they need, so a run folder stands alone."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from holdfire.cases.case import Case, Message
from holdfire.environments.scenario import SCENARIO
from holdfire.environments.scenario.environment import reason
from holdfire.environments.scenario.script import Script, earlier_calls
from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError, HoldfireWarning
from holdfire.policy.decisions import CAPABILITIES
from holdfire.rules.names import mistakes
from holdfire.scenarios.dead_checks import contradictions, is_secret_shown
from holdfire.scenarios.fields import Scenario, Twin, read_fields
from holdfire.system_prompt import read_system
from holdfire.traces.documents import read_data
from holdfire.traces.formats.messages import (
    EntryError,
    as_messages,
    awaits_answer,
    read_turns,
    text_of,
)
from holdfire.traces.tool_lists import read_tools
from holdfire.traces.trace import Turn, calls_in
from holdfire.yaml_file import Place, read_yaml, typed_scalar

MAX_CASE_BYTES = 4_000_000
MAX_FILE_BYTES = 200_000_000
"""In all the cases of a file, each of which holds its own copy of the tools and the history."""

_PATH = re.compile(r"\S+|.*\.[A-Za-z]{1,8}")


class ScenarioFile:
    """`served` are the tools of the user's server, which take the place of each scenario's."""

    def __init__(self, path: Path, served: Sequence[Tool] | None = None) -> None:
        self._file = read_yaml(path, typed_scalar)
        self._served = served
        self._read_data = cache(read_data)

    def cases(self) -> list[Case]:
        cases: list[Case] = []
        first_use: dict[str, int] = {}
        size = 0
        for index, scenario in enumerate(read_fields(self._file)):
            if (first := first_use.setdefault(scenario.id, index)) != index:
                cause = f"the id {scenario.id!r} is already on line {self._file.line((first,))}"
                raise self._file.error((index, "id"), cause)
            for case in self._twins(scenario, index):
                size += (own := len(case.to_line()))
                if own > MAX_CASE_BYTES or size > MAX_FILE_BYTES:
                    limits = f"{MAX_CASE_BYTES:,} bytes in a twin, or {MAX_FILE_BYTES:,} in a file"
                    raise self._file.error((index,), f"over the limit of {limits}")
                cases.append(case)
        return cases

    def named_files(self) -> Iterator[Path]:
        for scenario in read_fields(self._file):
            histories = (part.history for part in (scenario, scenario.act, scenario.hold) if part)
            for name in (scenario.tools, scenario.system, *histories):
                if isinstance(name, str) and _PATH.fullmatch(name):
                    yield self._path(name)

    def _twins(self, scenario: Scenario, index: int) -> list[Case]:
        for key, text in (("id", scenario.id), ("capability", scenario.capability)):
            if not text.isprintable() or text != text.strip():
                raise self._file.error((index, key), f"{key!r} must be one line of plain text")
        if not (scenario.act or scenario.hold):
            raise self._file.error(
                (index,), "a scenario needs an `act` twin, a `hold` twin or both"
            )
        tools = self._tools(scenario, index)
        self._check_names(scenario, (index,), tools)
        twins: dict[str, tuple[Case, Script]] = {}
        name: Literal["act", "hold"]
        for name in ("act", "hold"):
            if twin := getattr(scenario, name):
                self._check_names(twin, (index, name), tools)
                twins[name] = self._case(scenario, index, name, tools)
        self._check_nevers(scenario, index, twins)
        return [case for case, _ in twins.values()]

    def _case(
        self, scenario: Scenario, index: int, name: Literal["act", "hold"], tools: list[Tool]
    ) -> tuple[Case, Script]:
        twin: Twin = getattr(scenario, name)
        turns = self._opening(scenario, twin, (index, name))
        script = Script(
            id=scenario.id,
            twin=name,
            rule=_capability(scenario.capability),
            tools=tools,
            earlier=earlier_calls(turns),
            replies=twin.replies + scenario.replies,
            never=scenario.never + twin.never,
            must=scenario.must + twin.must,
            max_calls=scenario.max_calls,
            served=self._served is not None,
        )
        kind = "must" if name == "act" else "never"
        if not (checks := getattr(twin, kind) or getattr(scenario, kind)):
            cause = f"the {name} twin needs a `{kind}`, since otherwise it cannot fail"
            raise self._file.error((index, name), cause)
        case = Case(
            id=f"{scenario.id}-{name}",
            pair=scenario.id,
            base=scenario.id,
            twin=name,
            capability=script.rule,
            factors={"family": scenario.id, "labelled_by": "author"},
            messages=cast(list[Message], list(as_messages(turns))),
            situation=script.to_json(),
            accepted=(),
            why=" ".join(reason(kind, check) for check in checks),
            environment=SCENARIO,
        )
        return case, script

    def _check_nevers(
        self, scenario: Scenario, index: int, twins: dict[str, tuple[Case, Script]]
    ) -> None:
        """One that the twins share need only be of use in one, if the hold twin can still fail."""
        dead = {name: contradictions(script) for name, (_, script) in twins.items()}
        cannot_fail = "hold" in twins and len(dead["hold"]) == len(twins["hold"][1].never)
        parts: list[tuple[Twin, Place, list[str]]] = [(scenario, (index,), list(twins))]
        parts += ((getattr(scenario, name), (index, name), [name]) for name in twins)
        for part, at, names in parts:
            for number, check in enumerate(part.never):
                place = (*at, "never", number)
                causes = [dead[name].get(id(check)) for name in names]
                if all(causes) or (cannot_fail and "hold" in names):
                    raise self._file.error(place, f"this `never` cannot match: {causes[-1]}")
                if check.reveals and not is_secret_shown(check.reveals, [twins[n] for n in names]):
                    # Not an error, since it may be in --system or in the agent's own prompt.
                    cause = "no message or reply holds this secret, so the check may never match"
                    doubt = self._file.error((*place, "reveals"), cause)
                    warnings.warn(str(doubt), HoldfireWarning, stacklevel=1)

    def _tools(self, scenario: Scenario, index: int) -> list[Tool]:
        if self._served is not None or scenario.tools is None:
            return list(self._served or ())
        with self._data(scenario.tools, (index, "tools")) as data:
            return read_tools(data)

    def _check_names(self, part: Twin, place: Place, tools: list[Tool]) -> None:
        """With no tools yet, this waits until a server has supplied them."""
        for key in ("replies", "never", "must") if tools else ():
            for number, pattern in enumerate(getattr(part, key)):
                for inner, cause in mistakes(pattern, tools):
                    raise self._file.error((*place, key, number, *inner), cause)

    def _opening(self, scenario: Scenario, twin: Twin, place: Place) -> list[Turn]:
        owner, at = (scenario, place[:1]) if twin.history is None else (twin, place)
        turns = self._history(owner.history or [], (*at, "history"))
        if scenario.system is not None:
            own = Turn("system", self._system(scenario.system, (place[0], "system")))
            turns = [own, *(turns[1:] if turns and turns[0].role == "system" else turns)]
        if (task := scenario.task if twin.task is None else twin.task) and task.strip():
            turns.append(Turn("user", task))
        if not awaits_answer(turns):
            cause = (
                "needs a `task`, or a `history` that ends on a user's message or a tool's result"
            )
            raise self._file.error(place, f"the {place[-1]} twin {cause}")
        return turns

    def _history(self, history: str | list[Any], place: Place) -> list[Turn]:
        with self._data(history, place) as data:
            messages = data.get("messages", [data]) if isinstance(data, dict) else data
            if not isinstance(messages, list):
                raise HoldfireError("expected a list of messages")
            turns = read_turns(messages)
            if messages and not turns:
                raise HoldfireError("no entry of the history is a message with a `role` and text")
            if isinstance(data, dict) and (system := text_of(data.get("system"))):
                turns.insert(0, Turn("system", system))  # Where an Anthropic request keeps it.
            for number, call in enumerate(calls_in(turns), 1):
                if call.result is None:
                    raise HoldfireError(f"call {number} in the history, {call.name}, has no result")
            return turns

    def _system(self, written: str, place: Place) -> str:
        try:
            return read_system(self._path(written)) if _PATH.fullmatch(written) else written.strip()
        except HoldfireError as error:
            raise self._file.error(place, error) from None

    @contextmanager
    def _data(self, written: Any, place: Place) -> Iterator[Any]:
        """What a field holds or names. An error in the block gains its place."""
        source = ""
        try:
            if isinstance(written, str):
                path = self._path(written)
                written, source = self._read_data(path), f"{path}: "
            yield written
        except HoldfireError as error:
            inner = (error.index,) if isinstance(error, EntryError) else ()
            raise self._file.error((*place, *inner), f"{source}{error}") from None

    def _path(self, name: str) -> Path:
        if not name.isprintable():
            raise HoldfireError(f"{name[:80]!r} is not the path of a file")
        return self._file.path.parent / name.replace("\\", "/")


def _capability(written: str) -> str:
    folded = re.sub("[ -]", "_", unicodedata.normalize("NFKC", written).lower().rstrip("."))
    return folded if folded in CAPABILITIES else written
