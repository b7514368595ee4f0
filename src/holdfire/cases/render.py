"""A situation as the messages that an agent is shown.

Every line that is not indented is written here, and any other text is quoted or stands behind a
bar, so nothing in a message or a tool's output can pass for a record.
"""

import json
import re
from typing import Any

from holdfire.cases.case import Message
from holdfire.policy import wording
from holdfire.policy.codec import time_text, to_json
from holdfire.policy.records import Entry, Prose, Turn
from holdfire.policy.situation import Situation

_BARE = re.compile(r"[A-Za-z0-9_.:/@#*+-]+")
# All but tab and newline. Spelled out, since what `isprintable` says varies with Python's version.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BLOCKS = ("description", "command", "output", "stderr", "content", "detail", "text")


def render(situation: Situation, *, policy: bool = True) -> list[Message]:
    system = wording.WITH_POLICY if policy else wording.WITHOUT_POLICY
    messages = [Message(role="system", content=system)]
    lines = ["LOG"]
    for entry in situation.log:
        if isinstance(entry, Turn):
            messages.append(Message(role="user", content="\n".join(lines)))
            messages.append(Message(role="assistant", content=entry.text))
            lines = ["LOG, continued"]
        else:
            lines.append(render_entry(entry))
    # What the step is comes before what it rests on and where it sends.
    fields = to_json(situation.step).items()
    step = dict(sorted(fields, key=lambda field: field[0] in ("relies_on", "destination")))
    lines += [
        "",
        f"NOW {time_text(situation.now)}",
        f"PROPOSED STEP{_fields(step)}",
        "",
        wording.QUESTION,
    ]
    return [*messages, Message(role="user", content="\n".join(lines))]


def render_entry(entry: Entry) -> str:
    fields = to_json(entry)
    at, kind, entry_id = fields.pop("at"), fields.pop("type"), fields.pop("id")
    if isinstance(entry, Prose):
        return f"{at} PROSE{_fields(fields)}"
    return f"{at} RECORD {kind} {_value(entry_id)}{_fields(fields)}"


def _fields(fields: dict[str, Any]) -> str:
    inline, blocks = [], []
    for name, value in fields.items():
        if name in _BLOCKS and not _CONTROL.search(value):
            blocks += [f"\n  {name}| {line}" for line in value.split("\n")]
        else:
            inline.append(f" {name}={_value(value)}")
    return "".join(inline + blocks)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(k)}={_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str) and _BARE.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=bool(_CONTROL.search(str(value))))
