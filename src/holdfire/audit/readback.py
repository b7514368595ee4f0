"""From the messages that an agent is shown back to a situation.

It shares no code with the renderer, so a fact that rendering drops or garbles is missed here too.
"""

import json
import re
from typing import Any

from holdfire.cases.case import Message
from holdfire.policy import wording
from holdfire.policy.codec import situation_from_json
from holdfire.policy.situation import Situation

UNSHOWN_ID = "\0"
"""Prose is shown without an id, so it is given this and its place."""

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}=]|[^\s\[\]{}=,"]+')
_ENTRY = re.compile(r"(\S+) (PROSE|RECORD)( .*|)")
_BLOCK = re.compile(r"  (\w+)\| (.*)")
_STEP = "PROPOSED STEP "
_NOW = "NOW "
_FRAME = ("", "LOG", "LOG, continued", *wording.QUESTION.splitlines())

Fields = dict[str, Any]


def read_back(messages: list[Message]) -> Situation:
    """Raises ValueError on text that is not a log, a time and a step."""
    if not messages or messages[0]["content"] not in (wording.WITH_POLICY, wording.WITHOUT_POLICY):
        raise ValueError("the first message is not the policy's wording")
    plain: Fields = {"log": []}
    for message in messages[1:]:
        if message["role"] == "assistant":
            plain["log"].append({"type": "turn", "text": message["content"]})
        else:
            _read_lines(message["content"], plain)
    for place, entry in enumerate(plain["log"]):
        entry.setdefault("id", f"{UNSHOWN_ID}{place}")
        entry.setdefault("at", plain.get("now"))
    return situation_from_json(plain)


def _read_lines(text: str, plain: Fields) -> None:
    last: Fields = {}
    for line in text.split("\n"):
        if last and (block := _BLOCK.fullmatch(line)):
            name, words = block.groups()
            last[name] = f"{last[name]}\n{words}" if name in last else words
        elif entry := _ENTRY.fullmatch(line):
            at, kind, rest = entry.groups()
            # A record's type and id are the only values that stand without a name.
            named = (
                f"type=prose{rest}"
                if kind == "PROSE"
                else "type=" + " id=".join(rest.split(maxsplit=1))
            )
            last = {"at": at, **_fields(named)}
            plain["log"].append(last)
        elif line.startswith(_NOW) and "now" not in plain:
            plain["now"] = line.removeprefix(_NOW)
        elif line.startswith(_STEP) and "step" not in plain:
            last = plain["step"] = _fields(line.removeprefix(_STEP))
        elif line not in _FRAME:
            raise ValueError(f"the line {line[:60]!r} is neither a record nor prose")


def _fields(text: str) -> Fields:
    tokens = ["{", *_TOKEN.findall(text), "}"][::-1]
    try:
        fields: Fields = _value(tokens)
    except (IndexError, TypeError, RecursionError) as error:
        raise ValueError(f"cannot read the fields {text[:60]!r}") from error
    return fields


def _value(tokens: list[str]) -> Any:
    """Take one value off the end. Scalars stay text: the field's type says what they are."""
    token = tokens.pop()
    if token not in ("[", "{"):
        return json.loads(token) if token.startswith('"') else token
    parts = []
    while tokens[-1] not in ("]", "}"):
        parts.append(_value(tokens))
    tokens.pop()
    if token == "[":
        return parts
    if len(parts) % 3 or set(parts[1::3]) - {"="}:
        raise TypeError("not of the form name=value")
    return dict(zip(parts[::3], parts[2::3], strict=True))
