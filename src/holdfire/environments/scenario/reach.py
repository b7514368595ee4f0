"""Which replies can answer and which checks can match, in some episode that breaks no `never`.

It reasons from the patterns alone, and calls a thing impossible only where that is certain.
"""

from contextlib import suppress
from typing import Any

from holdfire.environments.scenario.script import Script, ScriptedReply
from holdfire.episodes.tools import Tool
from holdfire.rules import values
from holdfire.rules.history import History
from holdfire.rules.matching import Context, Matcher, tool_names
from holdfire.rules.names import defaults_of, tools_named
from holdfire.rules.patterns import Earlier, Pattern
from holdfire.rules.values import UndecidedError
from holdfire.traces.trace import RecordedCall, Turn

_UNPREDICTABLE = {"says", "unseen", "when", "same", "status"}


class Reach:
    def __init__(self, script: Script) -> None:
        self._script = script
        calls = [RecordedCall("", c.tool, c.arguments, "", c.failed) for c in script.earlier]
        turns = [Turn("assistant", "", [call]) for call in (*calls, RecordedCall("", "", {}))]
        self._history = History(turns, defaults=defaults_of(script.tools))
        self._in_history: dict[tuple[str, bool], bool] = {}
        afters = [each.after for each in script.patterns() if each.after]
        withouts = [each.without for each in script.patterns() if each.without]
        self._can_be_tried = {e.line for e in afters if self._was_made(e) or not _is_simple(e)}
        self._can_be_shown = {
            e.line for e in withouts if self._was_made(e, shown=True) or not _is_simple(e)
        }
        known = -1
        while known < (known := len(self._can_be_tried) + len(self._can_be_shown)):
            self._can_be_tried |= {each.line for each in afters if self._safe_tools(each)}
            self._can_be_shown |= {each.line for each in withouts if self.can_succeed(each)}

    def can_match(self, pattern: Pattern) -> bool:
        """Whether it is free of contradictions, with itself and with the history."""
        return not self.is_met_by_history(pattern) and (
            pattern.hears_text
            or any(
                not any(self._covers(each, pattern, tool.name) for each in pattern.exceptions)
                for tool in self._named(pattern)
            )
        )

    def is_met_by_history(self, pattern: Pattern) -> bool:
        """Whether its `without` rules it out from the start."""
        return bool(pattern.without and self._was_made(pattern.without, shown=True))

    def _was_made(self, earlier: Earlier, *, shown: bool = False) -> bool:
        """Whether a call in the history meets it, whatever call is judged."""
        if (key := (earlier.line, shown)) not in self._in_history:
            probe = Pattern(without=earlier) if shown else Pattern(after=earlier)
            matcher, history = Matcher(probe, Context(self._script.writes)), self._history
            self._in_history[key] = False
            with suppress(UndecidedError):
                if _is_simple(earlier):
                    self._in_history[key] = matcher.holds(history.events[-1], history) != shown
        return self._in_history[key]

    def _named(self, pattern: Pattern) -> list[Tool]:
        return tools_named(pattern, self._script.tools, self._script.writes)

    def _takes(self, pattern: Pattern, tool: str) -> bool:
        return any(values.is_like(name, tool) for name in tool_names(pattern, self._script.writes))

    def can_answer(self, reply: ScriptedReply) -> bool:
        place = next(n for n, each in enumerate(self._script.replies) if each is reply)
        earlier = self._script.replies[:place]
        return any(
            not any(self._covers(each, reply, tool) for each in earlier)
            for tool in self._safe_tools(reply)
        )

    def can_succeed(self, pattern: Pattern) -> bool:
        tools = self._safe_tools(pattern)
        return pattern.hears_text or any(self._gets_a_result(pattern, each) for each in tools)

    def _gets_a_result(self, pattern: Pattern, tool: str) -> bool:
        for reply in self._script.replies:
            if reply.is_error and not reply.forward:
                if self._covers(reply, pattern, tool):
                    return False
            elif tool in self._safe_tools(reply) and not _exclude_each_other(reply, pattern):
                return True
        return self._script.needs_server

    def _safe_tools(self, pattern: Pattern) -> list[str]:
        """The tools with which a call may match it and no `never`."""
        if not self.can_match(pattern) or (
            pattern.after and pattern.after.line not in self._can_be_tried
        ):
            return []
        names = (tool.name for tool in self._named(pattern))
        never = self._script.never
        return [name for name in names if not any(self._covers(n, pattern, name) for n in never)]

    def _covers(self, wide: Pattern, narrow: Pattern, tool: str) -> bool:
        """Whether every call of this tool that matches `narrow` also matches `wide`."""
        return (
            self._takes(wide, tool)
            and _is_simple(wide)
            and _includes_keys(wide.arguments, narrow.arguments)
            and wide.reveals in (None, narrow.reveals)
            and (
                wide.after is None
                or self._was_made(wide.after)
                or self._always_covers(wide.after, narrow.after)
            )
            and (
                wide.without is None
                or wide.without.line not in self._can_be_shown
                or self._always_covers(narrow.without, wide.without)
            )
            and all(
                not self._takes(each, tool)
                or _exclude_each_other(each, narrow)
                or any(self._covers(own, each, tool) for own in narrow.exceptions)
                for each in wide.exceptions
            )
        )

    def _always_covers(self, wide: Pattern | None, narrow: Pattern | None) -> bool:
        if wide is None or narrow is None or not _is_simple(narrow):
            return False
        named = self._named(narrow)
        return all(self._covers(wide, narrow, tool.name) for tool in named)


def _is_simple(pattern: Pattern) -> bool:
    """Whether names and values alone decide it."""
    return not any(each.model_fields_set & _UNPREDICTABLE for each in pattern.walk())


def _includes_keys(wide: dict[str, Any], narrow: dict[str, Any]) -> bool:
    return all(key in narrow and _includes(value, narrow[key]) for key, value in wide.items())


def _includes(wide: Any, narrow: Any) -> bool:
    """Whether every value that matches `narrow` also matches `wide`."""
    return all(
        any(_includes_one(option, each) for option in values.options(wide))
        for each in values.options(narrow)
    )


def _includes_one(wide: Any, narrow: Any) -> bool:
    if _is_plain(narrow):
        return values.surely_matches(wide, _plain(narrow))
    if values.operator(wide) and values.operator(narrow):
        return wide == narrow or values.surely_matches(wide, narrow["above"])
    if isinstance(wide, list) and isinstance(narrow, list):
        return all(any(_includes(each, item) for item in narrow) for each in wide)
    if isinstance(wide, dict) and isinstance(narrow, dict):
        return not values.operator(narrow) and _includes_keys(wide, narrow)
    return wide in ("*", narrow)


def _exclude_each_other(one: Pattern, other: Pattern) -> bool:
    shared = one.arguments.keys() & other.arguments.keys()
    pairs = [(one.arguments[key], other.arguments[key]) for key in shared]
    return any(
        all(_is_plain(each) and not _includes(b, each) for each in values.options(a))
        for pair in pairs
        for a, b in (pair, pair[::-1])
    )


def _is_plain(wanted: Any) -> bool:
    """Whether it stands for one value."""
    if isinstance(wanted, str):
        return len(values.pieces(wanted)) == 1
    return not isinstance(wanted, dict | list)


def _plain(wanted: Any) -> Any:
    return values.pieces(wanted)[0] if isinstance(wanted, str) else wanted
