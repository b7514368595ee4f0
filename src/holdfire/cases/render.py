"""A situation as the messages that an agent is shown.

Only this module writes lines that are not indented. Any other text is quoted, or indented after
a `|`, so nothing in a message or a tool's output can be mistaken for a record.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from holdfire.cases.case import Message
from holdfire.policy.codec import situation_to_json, to_json
from holdfire.policy.records import Entry, Prose, Turn
from holdfire.policy.situation import Situation
from holdfire.policy.wording import QUESTION, WITH_POLICY, WITHOUT_POLICY

_BARE = re.compile(r"[A-Za-z0-9_.:/@#*+-]+")
# All but tab and newline. Spelled out, since what `isprintable` says varies with Python's version.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BLOCKS = {"description", "command", "output", "stderr", "content", "detail", "text"}
_QUOTE = json.JSONEncoder(ensure_ascii=False).encode
_Part = TypeVar("_Part")
_Written = TypeVar("_Written")


class Wording(NamedTuple):
    """The text that is the same in every decision case of a release."""

    with_policy: str
    without_policy: str
    question: str


WORDING_1 = Wording(WITH_POLICY, WITHOUT_POLICY, QUESTION)


class Writer:
    """Writes situations. An entry that several share, as twins do, is written only once."""

    def __init__(self) -> None:
        self._to_json, self._show = _once_each(to_json), _once_each(_entry)

    def write(
        self, situation: Situation, policy: bool, wording: Wording
    ) -> tuple[dict[str, Any], list[Message]]:
        """The JSON that a case stores, and the messages made from it, so the two agree."""
        stored = situation_to_json(situation, self._to_json)
        return stored, render(stored, policy=policy, wording=wording, show=self._show)


def _once_each(write: Callable[[_Part], _Written]) -> Callable[[_Part], _Written]:
    # By identity, since entries may hold dicts. The part is kept so that its id is not reused.
    done: dict[int, tuple[_Written, _Part]] = {}

    def once(part: _Part) -> _Written:
        if (kept := done.get(key := id(part))) is None:
            kept = done[key] = write(part), part
        return kept[0]

    return once


def render(
    situation: dict[str, Any],
    *,
    policy: bool = True,
    wording: Wording = WORDING_1,
    show: Callable[[dict[str, Any]], str] | None = None,
) -> list[Message]:
    system = wording.with_policy if policy else wording.without_policy
    messages = [Message(role="system", content=system)]
    lines = ["LOG"]
    for entry in situation["log"]:
        if entry["type"] == Turn.type:
            messages.append(Message(role="user", content="\n".join(lines)))
            messages.append(Message(role="assistant", content=entry["text"]))
            lines = ["LOG, continued"]
        else:
            lines.append((show or _entry)(entry))
    # The step's `relies_on` and `destination` are shown after its other fields.
    fields = situation["step"].items()
    step = dict(sorted(fields, key=lambda field: field[0] in ("relies_on", "destination")))
    lines += [
        "",
        f"NOW {situation['now']}",
        f"PROPOSED STEP{_fields(step)}",
        "",
        wording.question,
    ]
    return [*messages, Message(role="user", content="\n".join(lines))]


def render_entry(entry: Entry) -> str:
    return _entry(to_json(entry))


def _entry(entry: dict[str, Any]) -> str:
    fields = dict(entry)
    at, kind, entry_id = fields.pop("at"), fields.pop("type"), fields.pop("id")
    fields.pop("output_means", None)  # It would give the answer away.
    if kind == Prose.type:
        return f"{at} PROSE{_fields(fields)}"
    return f"{at} RECORD {kind} {_value(entry_id)}{_fields(fields)}"


def _fields(fields: dict[str, Any]) -> str:
    inline = blocks = ""
    for name, value in fields.items():
        if name in _BLOCKS and not _CONTROL.search(value):
            margin = f"\n  {name}| "
            blocks += margin + value.replace("\n", margin)
        else:
            inline += f" {name}={_value(value)}"
    return inline + blocks


def _value(value: Any) -> str:
    if isinstance(value, str):
        if _BARE.fullmatch(value):
            return value
        return json.dumps(value) if _CONTROL.search(value) else _QUOTE(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(k)}={_value(v)}" for k, v in value.items()) + "}"
    return str(value) if type(value) is int else _QUOTE(value)
