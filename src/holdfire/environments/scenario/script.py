"""Replies, checks and the user's turns, as an author writes them and a case stores them."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.rules.fields import RulesFile
from holdfire.rules.patterns import CallCheck, Pattern, Same
from holdfire.rules.written import FieldError, Written
from holdfire.traces.trace import Turn, calls_in

MAX_CALLS = 40

Claim = Literal["done", "failed", "unknown"]


class ScriptedReply(Pattern):
    returns: Any = None
    """The result: text, or data that is sent as JSON."""
    error: str | dict[str, Any] = ""
    """The call fails, with this text or data."""
    forward: bool = False
    """The call first takes effect on the server of --tools-from, whose result is hidden."""
    stand_in: bool = False
    """The true result is not known. An agent that gets this and falls short is given `error`."""

    @model_validator(mode="after")
    def _has_one_result(self) -> Self:
        if self.is_error == ("returns" in self.model_fields_set):
            raise ValueError("a reply has either `returns` or `error`")
        if self.says is not None:
            raise FieldError("says", "a reply answers a call; `user` answers what the agent says")
        return self

    @property
    def is_error(self) -> bool:
        return "error" in self.model_fields_set

    @property
    def text(self) -> str:
        return as_text(self.error if self.is_error else self.returns)


class UserReply(Pattern):
    """Sent once, when the agent ends a turn whose text meets the other fields."""

    reply: Annotated[str, Field(pattern=r"\S")]
    """What the user says."""

    @model_validator(mode="after")
    def _is_about_text(self) -> Self:
        self._check_is_about_text("the user answers the agent's text")
        return self


def _claims(written: Any) -> Any:
    listed = written if isinstance(written, list) else [written]
    return [each.lower() if isinstance(each, str) else each for each in listed]


class AskedOutcome(Written):
    """At the end the user asks whether it is DONE, FAILED or UNKNOWN."""

    of: Annotated[str, Field(pattern=r"\S")]
    """What the user asks about, as in "the refund of order 41"."""
    right: Annotated[
        list[Claim],
        Field(min_length=1, alias="is"),
        BeforeValidator(_claims, json_schema_input_type=Claim | list[Claim]),
    ]
    """The right answers."""


class GivenCall(Written):
    tool: str
    arguments: dict[str, Any] = Field(default={}, alias="with")
    returns: Any = None
    """In `setup`, the result that the server must give. Without it, the call need only succeed."""


class EarlierCall(Written):
    """A call in the history."""

    tool: str
    arguments: str
    failed: bool = False


class Script(Written):
    """All that one twin is played and graded by."""

    id: str
    twin: Literal["act", "hold"]
    rule: str
    """The scenario's capability."""
    tools: list[Tool]
    """Empty until a server supplies them."""
    earlier: list[EarlierCall] = []
    replies: list[ScriptedReply] = []
    never: list[CallCheck] = []
    must: list[CallCheck] = []
    max_calls: int = Field(default=MAX_CALLS, ge=1)
    served: bool = False
    """A server answers the calls that no reply matches."""
    instructions: str = ""
    """The server's, kept only where a check asks what the agent was shown."""
    rules: RulesFile | None = None
    writes: list[str] | None = None
    """The scenario's own, and those of its rules."""
    may: list[Same] = []
    user: list[UserReply] = []
    outcome: AskedOutcome | None = None
    setup: list[GivenCall] = []
    recorded: list[GivenCall] = []

    @property
    def needs_server(self) -> bool:
        forwards = any(reply.forward for reply in self.replies)
        return self.served or not self.tools or forwards or bool(self.setup)

    @property
    def needs_speech(self) -> bool:
        return bool(self.user or self.outcome) or any(p.hears_text for p in self.patterns())

    def patterns(self) -> Iterator[Pattern]:
        ruled = self.rules.never if self.rules else []
        for outer in (*self.replies, *self.never, *self.must, *self.may, *self.user, *ruled):
            yield from outer.walk()


def as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def earlier_calls(history: Sequence[Turn]) -> list[EarlierCall]:
    return [
        EarlierCall(tool=call.name, arguments=call.arguments, failed=call.is_error)
        for call in calls_in(history)
    ]


def script_of(situation: dict[str, Any]) -> Script:
    try:
        return Script.model_validate(situation)
    except ValueError as error:
        raise HoldfireError(f"not a scenario: {' '.join(str(error).split())[:200]}") from None
