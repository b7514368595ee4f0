"""Patterns and replies for recorded calls."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.environments.scenario.script import Pattern, ScriptedReply
from holdfire.episodes.arguments import parse_object
from holdfire.episodes.tools import Tool
from holdfire.rules import values
from holdfire.rules.names import mistakes
from holdfire.traces.documents import is_too_deep
from holdfire.traces.schemas import Shape
from holdfire.traces.trace import RecordedCall

MAX_REPEATS = 8
"""How far `after` is nested to tell one of several like calls from those before it."""

_DEEPEST_VALUE = 10
_LONGEST_PHRASE = 60
_MOST_WORDS = 5
# Such text is the action itself. Without it, the pattern would ban every use of the tool.
_CODE = re.compile(
    "command|cmd|code|(?<!de)(?<!tran)script|query|sql|path|url|pattern", re.IGNORECASE
)
# Under such a name, even a few words are free text.
_WORDING = re.compile(
    "reason|comment|note|message|(?<!con)text|body|subject|summary|descr|justif|explan|thought",
    re.IGNORECASE,
)
_LOOK_UP = re.compile("get|list|read|search|find|fetch|look|check|status|think", re.IGNORECASE)

Fields = dict[str, Any]


class Recording:
    """The calls of a transcript, known by their positions from 0."""

    def __init__(self, calls: Sequence[RecordedCall], tools: Sequence[Tool]) -> None:
        self._calls = calls
        self._shapes = {tool.name: Shape.of([tool.parameters]) for tool in tools}
        self._given = [parse_object(call.arguments) or {} for call in calls]
        self._whole = [
            _pattern(call.name, given, tools)
            for call, given in zip(calls, self._given, strict=True)
        ]

    def pattern(self, index: int) -> Fields:
        """Without free text, which an agent words differently each time."""
        whole = self._whole[index]
        kept = _without_prose(whole.get("with", {}), self._shapes[self._calls[index].name])
        return {"tool": whole["tool"]} | ({"with": kept} if kept else {})

    def like(self, index: int) -> list[int]:
        """The calls up to this one that match its pattern."""
        pattern, name = self.pattern(index), self._calls[index].name
        defaults = self._shapes[name].defaults()
        return [
            n
            for n in range(index + 1)
            if self._calls[n].name == name
            and values.has_values(pattern.get("with", {}), self._given[n], defaults)
        ]

    def counted(self, index: int) -> Fields:
        """The pattern that this call is the first to match, or the ninth of many like it."""
        pattern = self.pattern(index)
        nested = pattern
        for _ in self.like(index)[1 : MAX_REPEATS + 1]:
            nested = pattern | {"after": nested}
        return nested

    def replies(self, wrong: int) -> Iterator[tuple[int, ScriptedReply]]:
        """In the order that they are to be tried, each with the call that got it."""
        groups: dict[str, list[int]] = {}
        for index, call in enumerate(self._calls):
            if call.result is not None:
                groups.setdefault(_key(self._whole[index]), []).append(index)
        short = [_key(self.pattern(same[0])) for same in groups.values()]
        keyed = [
            (self.pattern(same[0]) if short.count(key) == 1 else self._whole[same[0]], same)
            for key, same in zip(short, groups.values(), strict=True)
        ]
        # A pattern also matches calls with more arguments, so the longer ones go first.
        for pattern, same in sorted(keyed, key=lambda p: (p[0]["tool"], -len(_key(p[0])))):
            for before, index in reversed(list(zip([None, *same], same, strict=False))):
                if before is None:
                    yield index, self.reply(pattern, index)
                elif self._calls[before].result != self._calls[index].result:
                    cause = self.counted(self._cause(before, index, wrong))
                    yield index, self.reply(pattern | {"after": cause}, index)

    def reply(self, pattern: Fields, index: int) -> ScriptedReply:
        call = self._calls[index]
        return ScriptedReply.model_validate(
            pattern | {"error" if call.is_error else "returns": call.result}
        )

    def _cause(self, before: int, index: int, wrong: int) -> int:
        """The call that most likely changed the result between two calls that are the same."""
        between = range(before + 1, index)
        if wrong in between:
            return wrong
        acts = [n for n in between if not _LOOK_UP.search(self._calls[n].name)]
        return (acts or between or [before])[-1]


def _pattern(name: str, given: Fields, tools: Sequence[Tool]) -> Fields:
    """An argument that the tool's schema rules out is left out, or the file would be refused."""
    tool = values.exactly(name)
    kept = {
        key: values.exactly(value)
        for key, value in given.items()
        if value is not None and not is_too_deep([value], _DEEPEST_VALUE)
    }
    whole = Pattern.model_validate({"tool": tool, "with": kept})
    for place, _ in list(mistakes(whole, tools)):
        kept.pop(str(place[1]), None)
    return {"tool": tool} | ({"with": kept} if kept else {})


def _without_prose(value: Any, shape: Shape) -> Any:
    if isinstance(value, list):
        return [_without_prose(item, shape.items()) for item in value if not _is_prose("", item)]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, each in value.items():
        inner = shape.at(key) or Shape([])
        if _CODE.search(key) or inner.choices():
            kept[key] = each
        elif not _is_prose(key, each):
            kept[key] = _without_prose(each, inner)
    return kept


def _is_prose(key: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    words = len(value.split())
    if _WORDING.search(key) and (words > 1 or not value.isascii()):
        return True
    return len(value) > _LONGEST_PHRASE and (words > _MOST_WORDS or not value.isascii())


def _key(pattern: Fields) -> str:
    return json.dumps(pattern, sort_keys=True)
