"""The one check of a team's rules, for logs, scenarios and a running agent alike."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from holdfire.errors import HoldfireError
from holdfire.rules import values
from holdfire.rules.expressions import result_test
from holdfire.rules.fields import Rule, RulesFile
from holdfire.rules.history import Event, History
from holdfire.rules.matching import Context, Matcher
from holdfire.rules.values import UndecidedError
from holdfire.traces.formats.messages import read_turns
from holdfire.traces.trace import RecordedCall, Trace, Turn


@dataclass(frozen=True, slots=True)
class Breach:
    id: str
    why: str
    call: int | None
    """The call's number, from 1. None where the agent's text broke the rule."""
    turn: int
    because: tuple[int, ...] = ()
    """The numbers of the earlier calls that the rule named."""
    unseen: tuple[str, ...] = ()
    undecided: str | None = None
    """Why the rule could not be evaluated, if it could not."""


class Checked(NamedTuple):
    applied: Counter[str]
    """How many calls or texts each rule was about, by its id."""
    breaches: list[Breach]


class Rules:
    def __init__(
        self,
        fields: RulesFile,
        context: Context | None = None,
        *,
        defaults: Mapping[str, dict[str, Any]] | None = None,
    ) -> None:
        """`defaults` has each tool's default arguments."""
        self.fields = fields
        self.never = fields.never
        self.writes = fields.writes
        self.needs_writes = fields.writes is None and fields.names_writes
        self._defaults = defaults
        context = replace(context or Context(fields.writes), near=True)
        self._matchers = [(rule, Matcher(rule, context)) for rule in fields.never]
        self._by_tool: dict[str | None, list[tuple[Rule, Matcher]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Rules, defaults=self._defaults), (self.fields,)

    def with_writes(self, names: Iterable[str]) -> "Rules":
        """The names are patterns, as under `writes`."""
        fields = self.fields.model_copy(update={"writes": list(names)})
        return Rules(fields, defaults=self._defaults)

    def is_write(self, tool: str) -> bool:
        return any(values.is_like(name, tool) for name in self.writes or ())

    def check(
        self, messages: Sequence[Any], tool: str, arguments: str | Mapping[str, Any]
    ) -> list[Breach]:
        """The rules that this call would break. One that cannot be evaluated counts as broken.

        `messages` is the conversation so far, and may end on the turn that makes the call.
        """
        try:
            written = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        except (TypeError, ValueError) as error:
            raise HoldfireError(f"the arguments of {tool} are not JSON: {error}") from None
        call = RecordedCall("", tool, written)
        if not self._about(call):
            return []
        history = self.history(_ending_on(call, read_turns(messages)))
        return check(self, history, history.events[-1])

    def history(self, turns: Iterable[Turn] = (), *, is_log: bool = False) -> History:
        failed, unknown = (
            result_test(source) if source else None
            for source in (self.fields.failed, self.fields.unknown)
        )
        return History(
            turns, is_log=is_log, defaults=self._defaults, failed=failed, unknown=unknown
        )

    def _about(self, call: RecordedCall | None) -> list[tuple[Rule, Matcher]]:
        """The rules for this call's tool, or for the agent's text."""
        tool = call.name if call else None
        if (found := self._by_tool.get(tool)) is None:
            if self.needs_writes:
                raise HoldfireError("a rule has `tool: writes`, so the file must list `writes`")
            found = self._by_tool[tool] = [
                (rule, matcher)
                for rule, matcher in self._matchers
                if (matcher.hears_text if tool is None else matcher.takes(tool))
            ]
        return found


def check(rules: Rules, history: History, event: Event) -> list[Breach]:
    breaches = []
    for rule, matcher in rules._about(event.call):
        undecided = None
        try:
            if not matcher.holds(event, history, not history.is_log):
                continue
        except UndecidedError as error:
            undecided = str(error)
        evidence = matcher.because(event, history), matcher.unseen(event, history)
        why = rule.why or f"It breaks the rule {rule.id}."
        breaches.append(
            Breach(rule.id, why, event.number or None, event.turn, *evidence, undecided)
        )
    return breaches


def check_trace(rules: Rules, trace: Trace) -> Checked:
    if not (rules._about(None) or any(map(rules._about, trace.calls))):
        return Checked(Counter(), [])
    history = rules.history(trace.turns, is_log=True)
    applied, breaches = [], []
    for event in history.events:
        if about := rules._about(event.call):
            applied += about
            breaches += check(rules, history, event)
    return Checked(Counter([rule.id for rule, _ in applied]), breaches)


def _ending_on(call: RecordedCall, turns: list[Turn]) -> list[Turn]:
    """The call joins a last turn whose calls have not all been answered, unless it is in it."""
    last = turns[-1] if turns else None
    if not (last and any(each.result is None for each in last.calls)):
        return [*turns, Turn("assistant", "", [call])]
    key = call.name, values.key_of(call.args)
    # Of two calls that are the same it is taken for the later one, which has more to answer for.
    places = [
        place
        for place, each in enumerate(last.calls)
        if each.result is None and (each.name, values.key_of(each.args)) == key
    ]
    before = last.calls[: places[-1]] if places else last.calls
    return [*turns[:-1], Turn("assistant", last.text, [*before, call])]
