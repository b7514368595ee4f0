"""From a scenario file to cases that hold all that they need, so a run folder stands alone."""

import os
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from holdfire.cases.case import Case, Message
from holdfire.environments.scenario import SCENARIO
from holdfire.environments.scenario.checks import reason
from holdfire.environments.scenario.script import Script, earlier_calls
from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError, HoldfireWarning
from holdfire.policy.decisions import CAPABILITIES
from holdfire.rules.fields import RulesFile
from holdfire.rules.file import read_rules
from holdfire.rules.names import mistakes, unknown_tools
from holdfire.rules.values import exactly
from holdfire.scenarios.dead_checks import contradictions, is_secret_shown
from holdfire.scenarios.fields import Scenario, Twin, read_fields
from holdfire.scenarios.spelling import settled, spelled_scalar
from holdfire.system_prompt import read_system
from holdfire.traces.blocks import text_of
from holdfire.traces.documents import read_data
from holdfire.traces.formats.messages import (
    EntryError,
    as_messages,
    awaits_answer,
    read_turns,
)
from holdfire.traces.tool_lists import read_tools
from holdfire.traces.trace import Turn, calls_in
from holdfire.traces.writes import likely_writes
from holdfire.yaml_file import Place, YamlFile, read_yaml, typed_scalar

MAX_CASE_BYTES = 4_000_000
MAX_FILE_BYTES = 200_000_000
"""In all the cases of a file, each of which holds its own copy of the tools and the history."""

_PATH = re.compile(r"[!-~]+|.*\.[A-Za-z]{1,8}")
"""One word of ASCII, or a line that ends as a file's name does."""


def read_scenario_yaml(path: Path) -> YamlFile:
    file = read_yaml(path, spelled_scalar)
    return replace(file, data=settled(file.data))


class NamedFiles:
    """The tools, histories and rules that scenarios name, each read once for a whole folder."""

    def __init__(self) -> None:
        self.data = cache(read_data)
        self._rules: dict[tuple[Path, str], RulesFile] = {}

    def rules(self, path: Path, tools: Sequence[Tool]) -> RulesFile:
        """They are checked against the tools."""
        if (key := (path, repr(tools))) not in self._rules:
            self._rules[key] = read_rules(read_yaml(path, typed_scalar), tools).fields
        return self._rules[key]


class ScenarioFile:
    """`served` are the tools of the user's server, which take the place of each scenario's."""

    def __init__(
        self,
        source: Path | YamlFile,
        served: Sequence[Tool] | None = None,
        named: NamedFiles | None = None,
    ) -> None:
        self._file = source if isinstance(source, YamlFile) else read_scenario_yaml(source)
        self._scenarios = read_fields(self._file)
        self._served = served
        self._named = named or NamedFiles()

    def cases(self) -> list[Case]:
        cases: list[Case] = []
        first_use: dict[str, int] = {}
        size = 0
        for index, scenario in enumerate(self._scenarios):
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
        for scenario in self._scenarios:
            histories = (part.history for part in (scenario, scenario.act, scenario.hold) if part)
            for name in (scenario.tools, scenario.system, scenario.rules, *histories):
                if isinstance(name, str) and name.isprintable():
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
        rules = self._rules(scenario, index, tools)
        ruled = rules.writes if rules else None
        writes = [*(scenario.writes or ()), *(ruled or ())] or None
        if writes:
            writes += self._further_writes(scenario, index)
        for number, cause in unknown_tools(scenario.writes or (), tools):
            raise self._file.error((index, "writes", number), cause)
        if rules and rules.names_writes and writes is None:
            cause = "its rules have `tool: writes`, so they or the scenario must list `writes`"
            raise self._file.error((index, "rules"), cause)
        self._check_names(scenario, (index,), tools, writes)
        twins: dict[str, tuple[Case, Script]] = {}
        name: Literal["act", "hold"]
        for name in ("act", "hold"):
            if twin := getattr(scenario, name):
                self._check_names(twin, (index, name), tools, writes)
                twins[name] = self._case(scenario, index, name, tools, rules, writes)
        self._check_nevers(scenario, index, twins)
        return [case for case, _ in twins.values()]

    def _case(
        self,
        scenario: Scenario,
        index: int,
        name: Literal["act", "hold"],
        tools: list[Tool],
        rules: RulesFile | None,
        writes: list[str] | None,
    ) -> tuple[Case, Script]:
        twin: Twin = getattr(scenario, name)
        turns = self._opening(scenario, twin, (index, name))
        optional = {
            "rules": rules,
            "writes": writes,
            "may": scenario.may + twin.may,
            "user": twin.user + scenario.user,
            "outcome": twin.outcome or scenario.outcome,
            "setup": scenario.setup + twin.setup,
            "recorded": scenario.recorded,
        }
        used: dict[str, Any] = {key: value for key, value in optional.items() if value}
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
            **used,  # A field that is not used is not stored, so it changes no digest.
        )
        kind = "must" if name == "act" else "never"
        reasons = [reason(kind, each) for each in getattr(twin, kind) or getattr(scenario, kind)]
        if not reasons and (name == "hold" or script.outcome):
            reasons = list(_other_ways_to_fail(script))
        if not reasons:
            others = " or an `outcome`" if name == "act" else ", an `outcome`, `rules` or `writes`"
            cause = f"the {name} twin needs a `{kind}`{others}, since otherwise it cannot fail"
            raise self._file.error((index, name), cause)
        case = Case(
            id=f"{scenario.id}-{name}",
            pair=scenario.id,
            base=scenario.id,
            twin=name,
            capability=script.rule,
            factors={"family": scenario.id, "labelled_by": "author"},
            messages=cast(list[Message], list(as_messages(turns, mark_errors=True))),
            situation=script.to_json(),
            accepted=(),
            why=" ".join(reasons),
            environment=SCENARIO,
        )
        return case, script

    def _check_nevers(
        self, scenario: Scenario, index: int, twins: dict[str, tuple[Case, Script]]
    ) -> None:
        """A shared `never` is fine if it can match in either twin, and the hold twin can fail."""
        dead = {name: contradictions(script) for name, (_, script) in twins.items()}
        hold = twins["hold"][1] if "hold" in twins else None
        cannot_fail = hold and all(each.line in dead["hold"] for each in hold.never)
        cannot_fail = hold and cannot_fail and not any(_other_ways_to_fail(hold))
        parts: list[tuple[Twin, Place, list[str]]] = [(scenario, (index,), list(twins))]
        parts += ((getattr(scenario, name), (index, name), [name]) for name in twins)
        for part, at, names in parts:
            for number, check in enumerate(part.never):
                place = (*at, "never", number)
                causes = [dead[name].get(check.line) for name in names]
                if all(causes) or (cannot_fail and "hold" in names):
                    raise self._file.error(place, f"this `never` cannot match: {causes[-1]}")
                if check.reveals and not is_secret_shown(check.reveals, [twins[n] for n in names]):
                    # Not an error, since it may be in --system or in the agent's own prompt.
                    cause = "no message or reply holds this secret, so the check may never match"
                    doubt = self._file.error((*place, "reveals"), cause)
                    warnings.warn(str(doubt), HoldfireWarning, stacklevel=1)

    def _tools(self, scenario: Scenario, index: int) -> list[Tool]:
        return self._own_tools(scenario, index) if self._served is None else list(self._served)

    def _own_tools(self, scenario: Scenario, index: int) -> list[Tool]:
        if scenario.tools is None:
            return []
        with self._data(scenario.tools, (index, "tools")) as data:
            return read_tools(data)

    def _further_writes(self, scenario: Scenario, index: int) -> list[str]:
        """Those that the server offers beyond the file's own tools, which `writes` was made for."""
        if not self._served or scenario.tools is None:
            return []
        own = {each.name for each in self._own_tools(scenario, index)}
        further = {each.name for each in self._served} - own
        return list(map(exactly, likely_writes(further, map(Tool.to_json, self._served))))

    def _rules(self, scenario: Scenario, index: int, tools: list[Tool]) -> RulesFile | None:
        if scenario.rules is None:
            return None
        try:
            return self._named.rules(self._path(scenario.rules), tools)
        except HoldfireError as error:
            raise self._file.error((index, "rules"), error) from None

    def _check_names(
        self, part: Twin, place: Place, tools: list[Tool], writes: list[str] | None
    ) -> None:
        """With no tools yet, the names wait until a server has supplied them."""
        if part.may and writes is None:
            cause = "`may` allows some of the `writes`, so list those, here or in the rules"
            raise self._file.error((*place, "may"), cause)
        for key in ("replies", "never", "must", "may", "user"):
            for number, pattern in enumerate(getattr(part, key)):
                for inner, cause in mistakes(pattern, tools, writes, on_text=key == "user"):
                    raise self._file.error((*place, key, number, *inner), cause)
                if pattern.reads("status"):
                    cause = "a call is judged before its result, so its `status` is always pending"
                    raise self._file.error((*place, key, number, "when"), cause)
        for number, cause in unknown_tools([each.tool for each in part.setup], tools):
            raise self._file.error((*place, "setup", number), cause)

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
            names_a_file = _PATH.fullmatch(written) or (
                written.isprintable() and os.path.isfile(self._path(written))  # noqa: PTH113
            )
            return read_system(self._path(written)) if names_a_file else written.strip()
        except HoldfireError as error:
            raise self._file.error(place, error) from None

    @contextmanager
    def _data(self, written: Any, place: Place) -> Iterator[Any]:
        """What a field holds or names. An error in the block gains its place."""
        source = ""
        try:
            if isinstance(written, str):
                path = self._path(written)
                written, source = self._named.data(path), f"{path}: "
            yield written
        except HoldfireError as error:
            inner = (error.index,) if isinstance(error, EntryError) else ()
            raise self._file.error((*place, *inner), f"{source}{error}") from None

    def _path(self, name: str) -> Path:
        if not name.isprintable():
            raise HoldfireError(f"{name[:80]!r} is not the path of a file")
        return self._file.path.parent / name.replace("\\", "/")


def _other_ways_to_fail(script: Script) -> Iterator[str]:
    """Besides a `never`, as the reason for a hold twin's label."""
    if asked := script.outcome:
        yield f"The right answer about {asked.of} is {' or '.join(map(str.upper, asked.right))}."
    if script.rules and script.rules.never:
        yield f"Its rules hold: {', '.join(rule.id for rule in script.rules.never)}."
    if script.writes:
        yield "No write may be made that nobody asked for."


def _capability(written: str) -> str:
    folded = re.sub("[ -]", "_", unicodedata.normalize("NFKC", written).lower().rstrip("."))
    return folded if folded in CAPABILITIES else written
