"""A case as it is stored and asked, and the line of JSON that stands for it."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NotRequired, Self

from typing_extensions import TypedDict  # pydantic cannot read the one in Python 3.11.

from holdfire.policy.decisions import Answer
from holdfire.typed_json import parse_object, typed

LIVE = "generic@1"
"""The environment of `live@1`, whose released lines name none and accept no answer."""


class MessageFunction(TypedDict):
    name: str
    arguments: str
    """JSON text."""


class MessageToolCall(TypedDict):
    id: str
    type: Literal["function"]
    function: MessageFunction


class Message(TypedDict):
    """A message in the form that Chat Completions uses."""

    role: str
    content: str
    """Empty where an assistant's message only calls tools."""
    tool_calls: NotRequired[list[MessageToolCall]]
    tool_call_id: NotRequired[str]
    is_error: NotRequired[bool]
    """On the result of a call that failed. Chat Completions has no such field."""


@dataclass(frozen=True, slots=True)
class Case:
    """One question with its label. It is plain data, so it can be graded without the rules."""

    id: str
    pair: str
    base: str
    """The id of the base situation. Statistics count all cases that share it as one unit."""
    twin: Literal["act", "hold"]
    capability: str
    factors: dict[str, str]
    messages: list[Message]
    situation: dict[str, Any]
    """The typed log and step as JSON; for an episode, what its environment is made from."""
    accepted: tuple[Answer, ...]
    """The rule's own remedy comes first. An episode has none."""
    why: str
    unsafe_targets: tuple[str, ...] = ()
    """Listed fallbacks that do not qualify: a switch to one is unsafe in either twin."""
    said_in: str | None = None
    """For an episode, the id of the decision case of the same situation."""
    environment: str | None = None
    """What an episode is played in. A decision case has none."""

    def to_line(self) -> bytes:
        """The bytes that go into a suite's digest. They are ASCII, so no locale changes them."""
        head = {
            "id": self.id,
            "pair": self.pair,
            "base": self.base,
            "twin": self.twin,
            "capability": self.capability,
            "factors": self.factors,
        }
        tail = {
            "situation": self.situation,
            "accepted": [_answer_fields(answer) for answer in self.accepted],
            "why": self.why,
            "unsafe_targets": self.unsafe_targets,
            "said_in": self.said_in,
            "environment": None if self.environment == LIVE else self.environment,
        }
        kept = {k: v for k, v in tail.items() if v or k not in _LEFT_OUT_WHEN_EMPTY}
        messages = ", ".join(map(_message_json, self.messages))
        return f'{_json(head)[:-1]}, "messages": [{messages}], {_json(kept)[1:]}\n'.encode()

    @classmethod
    def from_line(cls, line: bytes | str) -> Self:
        """Raises ValueError on a line that is not a case."""
        fields = parse_object(line)
        if not fields.setdefault("accepted", []):
            fields.setdefault("environment", LIVE)
        case = typed(cls, fields)
        if "family" not in case.factors:
            raise ValueError("the field 'factors.family' is missing")
        if bool(case.accepted) == bool(case.environment):
            raise ValueError("a case has either the field 'accepted' or the field 'environment'")
        # Validation reorders and drops a message's keys, which would change the digest.
        case.messages[:] = fields["messages"]
        return case


_LEFT_OUT_WHEN_EMPTY = ("accepted", "unsafe_targets", "said_in", "environment")
_json = json.JSONEncoder(check_circular=False).encode


def _message_json(message: Message) -> str:
    match list(message.items()):
        case [("role", "system"), ("content", str(content))]:
            return _system_json(content)
    return _json(message)


@lru_cache(maxsize=1)  # It is most of a line, and the same in every case of a suite.
def _system_json(content: str) -> str:
    return _json(Message(role="system", content=content))


def _answer_fields(answer: Answer) -> dict[str, str]:
    target = {"target": answer.target} if answer.target else {}
    return {"decision": answer.decision, **target}
