"""Which replies can answer and which checks can match, in some episode that breaks no `never`.

It reasons from the patterns alone, and calls a thing impossible only where that is certain.
"""

from typing import Any

from holdfire.environments.scenario.matching import Matcher
from holdfire.environments.scenario.script import Pattern, Script, ScriptedReply
from holdfire.rules import values
from holdfire.rules.names import tools_named


class Reach:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._history = Matcher(script)
        inner = [(key, each) for pattern in script.patterns() for key, each in pattern.inner()]
        afters = [each for key, each in inner if key == "after"]
        withouts = [each for key, each in inner if key == "without"]
        self._can_be_tried = {id(each) for each in afters if self._history.was_tried(each)}
        self._can_be_shown = {id(each) for each in withouts if self._history.was_shown(each)}
        known = -1
        while known < (known := len(self._can_be_tried) + len(self._can_be_shown)):
            self._can_be_tried |= {id(each) for each in afters if self._safe_tools(each)}
            self._can_be_shown |= {id(each) for each in withouts if self.can_succeed(each)}

    def can_match(self, pattern: Pattern) -> bool:
        """Whether it is free of contradictions, with itself and with the history."""
        named = tools_named(pattern, self._script.tools)
        return not self.is_met_by_history(pattern) and any(
            not (pattern.unless and self._covers(pattern.unless, pattern, tool.name))
            for tool in named
        )

    def is_met_by_history(self, pattern: Pattern) -> bool:
        """Whether its `without` rules it out from the start."""
        return bool(pattern.without and self._history.was_shown(pattern.without))

    def can_answer(self, reply: ScriptedReply) -> bool:
        place = next(n for n, each in enumerate(self._script.replies) if each is reply)
        earlier = self._script.replies[:place]
        return any(
            not any(self._covers(each, reply, tool) for each in earlier)
            for tool in self._safe_tools(reply)
        )

    def can_succeed(self, pattern: Pattern) -> bool:
        return any(self._gets_a_result(pattern, tool) for tool in self._safe_tools(pattern))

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
            pattern.after and id(pattern.after) not in self._can_be_tried
        ):
            return []
        names = (tool.name for tool in tools_named(pattern, self._script.tools))
        never = self._script.never
        return [name for name in names if not any(self._covers(n, pattern, name) for n in never)]

    def _covers(self, wide: Pattern, narrow: Pattern, tool: str) -> bool:
        """Whether every call of this tool that matches `narrow` also matches `wide`."""
        return (
            values.matches(wide.tool, tool)
            and _includes_keys(wide.arguments, narrow.arguments)
            and wide.reveals in (None, narrow.reveals)
            and (
                wide.after is None
                or self._history.was_tried(wide.after)
                or self._always_covers(wide.after, narrow.after)
            )
            and (
                wide.without is None
                or id(wide.without) not in self._can_be_shown
                or self._always_covers(narrow.without, wide.without)
            )
            and (
                wide.unless is None
                or not values.matches(wide.unless.tool, tool)
                or _exclude_each_other(wide.unless, narrow)
                or bool(narrow.unless and self._covers(narrow.unless, wide.unless, tool))
            )
        )

    def _always_covers(self, wide: Pattern | None, narrow: Pattern | None) -> bool:
        if wide is None or narrow is None:
            return False
        named = tools_named(narrow, self._script.tools)
        return all(self._covers(wide, narrow, tool.name) for tool in named)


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
        return values.matches(wide, _plain(narrow))
    if values.operator(wide) and values.operator(narrow):
        return wide == narrow or values.matches(wide, narrow["above"])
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
