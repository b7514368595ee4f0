"""Whether a call matches a pattern, given the calls before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from holdfire.environments.scenario.script import Pattern, Script
from holdfire.episodes.arguments import parse_object
from holdfire.policy.leaks import reveals
from holdfire.rules import values
from holdfire.traces.schemas import Shape


@dataclass(frozen=True)
class MadeCall:
    tool: str
    written: str
    """The arguments as the agent wrote them."""

    @cached_property
    def arguments(self) -> dict[str, Any] | None:
        return parse_object(self.written)

    @cached_property
    def content(self) -> str:
        """What the arguments say, without JSON's escapes."""
        return self.written if self.arguments is None else "\n".join(_texts(self.arguments))


class Matcher:
    """Remembers which patterns were matched, and not the calls, so no call is looked at twice."""

    def __init__(self, script: Script) -> None:
        self._defaults = {t.name: Shape.of([t.parameters]).defaults() for t in script.tools}
        self._awaited = [
            inner for each in script.patterns() for inner in (each.after, each.without) if inner
        ]
        # Patterns are known by identity, since two that are alike may stand in different places.
        self._tried: set[int] = set()
        self._shown: set[int] = set()
        self._shown_next_turn: set[int] = set()
        for call in script.earlier:
            self.record(MadeCall(call.tool, call.arguments), succeeded=not call.failed)
            self.next_turn()

    def matches(self, pattern: Pattern, call: MadeCall) -> bool:
        defaults = self._defaults.get(call.tool)
        return (
            values.matches(pattern.tool, call.tool)
            and values.has_values(pattern.arguments, call.arguments or {}, defaults)
            and (pattern.after is None or self.was_tried(pattern.after))
            and (pattern.without is None or not self.was_shown(pattern.without))
            and (pattern.unless is None or not self.matches(pattern.unless, call))
            and (pattern.reveals is None or reveals(call.content, pattern.reveals))
        )

    def was_tried(self, after: Pattern) -> bool:
        return id(after) in self._tried

    def was_shown(self, without: Pattern) -> bool:
        return id(without) in self._shown

    def record(self, call: MadeCall, *, succeeded: bool) -> None:
        matched = {id(pattern) for pattern in self._awaited if self.matches(pattern, call)}
        self._tried |= matched
        if succeeded:
            self._shown_next_turn |= matched

    def next_turn(self) -> None:
        self._shown |= self._shown_next_turn


def _texts(arguments: dict[str, Any]) -> Iterator[str]:
    """Not recursive, since an agent chooses the depth. The arguments' own names are left out."""
    pending = list(reversed(arguments.values()))
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += reversed([part for entry in value.items() for part in entry])
        elif isinstance(value, list):
            pending += reversed(value)
        else:
            yield str(value)
