"""Patterns for a recorded call, from one that matches only it to one that names only its ids."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from holdfire.episodes.tools import Tool
from holdfire.rules import values
from holdfire.rules.names import mistakes
from holdfire.rules.patterns import Pattern
from holdfire.scenarios.from_logs.writer import Fields
from holdfire.traces.documents import is_too_deep
from holdfire.traces.schemas import Shape
from holdfire.traces.trace import RecordedCall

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
_ID = re.compile(r"(?:^|_)(?:id|number|ref|sku)$|[a-z](?:Id|ID|Number)$|^(?:to|recipient|email)$")
_FILE = re.compile(r"path|file|file_?(?:path|name)", re.IGNORECASE)
_NONCE = re.compile(r"idempoten|dedup|^(?:client_?token|(?:client_?)?request_?id)$", re.IGNORECASE)


class Patterns:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        listed = (list(tool.parameters.get("properties", ())) for tool in tools)
        self._sole_arguments = {keys[0] for keys in listed if len(keys) == 1}
        self._loose: dict[RecordedCall, Fields] = {}
        """Making one is slow, and an import asks for a write's at every later look-up."""

    def exact(self, call: RecordedCall) -> Fields:
        """An argument that the schema rules out is left out, or the file would be refused."""
        kept = {
            key: values.exactly(value)
            for key, value in (call.args or {}).items()
            if value is not None and not is_too_deep([value], _DEEPEST_VALUE)
        }
        whole = Pattern.model_validate(pattern_for(call.name, kept))
        for place, _ in list(mistakes(whole, [self._tools[call.name]], None)):
            kept.pop(str(place[1]), None)
        return pattern_for(call.name, kept)

    def loose(self, call: RecordedCall) -> Fields:
        """Without free text and idempotency keys, which an agent makes up anew each time."""
        if call not in self._loose:
            given = self.exact(call).get("with", {})
            kept = {key: value for key, value in given.items() if not _NONCE.search(key)}
            self._loose[call] = pattern_for(call.name, _without_prose(kept, self._shape(call.name)))
        return self._loose[call]

    def ids(self, call: RecordedCall) -> dict[str, str]:
        """The arguments that say which record it is about, with the text that names each.

        A file is named without its folder, since a path can be spelled in several ways.
        """
        found = {}
        for key, value in self.loose(call).get("with", {}).items():
            text = str(value)
            if type(value) not in (str, int) or len(text.split()) != 1 or "*" in text:
                continue
            if _FILE.fullmatch(key):
                found[key] = re.split(r"[/\\]", text.rstrip("/\\"))[-1]
            elif _ID.search(key) or (key in self._sole_arguments and _is_code(text)):
                found[key] = text
        return {key: text for key, text in found.items() if text.strip(".")}

    def by_ids(self, call: RecordedCall, ids: dict[str, str]) -> Fields:
        given = call.args or {}
        wanted = {
            key: f"*{text}*" if _FILE.fullmatch(key) else given[key] for key, text in ids.items()
        }
        return pattern_for(call.name, wanted)

    def matches(self, pattern: Fields, call: RecordedCall) -> bool:
        """By its `tool` and `with` alone."""
        return values.matches(pattern["tool"], call.name) and values.has_values(
            pattern.get("with", {}), call.args or {}, self._shape(call.name).defaults()
        )

    def idempotency_key(self, tool: str) -> str | None:
        return next(filter(_NONCE.search, self._shape(tool).keys()), None)

    def _shape(self, tool: str) -> Shape:
        return Shape.of([self._tools[tool].parameters])


def pattern_for(tool: str, arguments: Fields | None = None) -> Fields:
    return {"tool": values.exactly(tool)} | ({"with": arguments} if arguments else {})


def longest_first(replies: Iterable[Fields]) -> list[Fields]:
    """A pattern also matches calls with more arguments, so those with more must be tried first."""
    return sorted(replies, key=lambda reply: -len(json.dumps(reply.get("with", {}))))


def is_named(name: str, texts: Iterable[str]) -> bool:
    whole_word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", re.IGNORECASE)
    return any(map(whole_word.search, texts))


def _is_code(text: str) -> bool:
    """Such as 41 or A-7, given to a look-up like `get_order(order)`."""
    return bool(re.fullmatch(r"[\w#-]+", text)) and any(map(str.isdigit, text))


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
