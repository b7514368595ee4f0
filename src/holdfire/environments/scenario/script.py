"""Patterns, replies and checks. An author writes them, and a case's `situation` holds them."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError, unknown
from holdfire.traces.trace import Turn, calls_in

MAX_CALLS = 40
_ENDS_IN_TEXT = ("why", "error", "returns")


class Written(BaseModel):
    """Fields as a person types them: named in any letter case, and with no unknown one."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        known = [field.alias or name for name, field in cls.model_fields.items()]
        fields: dict[str, Any] = {}
        last = ""
        for key, value in written.items():
            name = key.strip().lower().replace(" ", "_").replace("-", "_")
            if name not in known:
                # YAML ends the text of `{why: One, two}` at the comma, and makes a key of the rest.
                after_text = last in _ENDS_IN_TEXT and isinstance(fields[last], str)
                if not (after_text and value is None and ":" not in key):
                    raise FieldError(key, unknown("field", key, known))
                fields[last] += f", {key}"
            elif name in fields:
                raise FieldError(key, f"{name!r} is given twice")
            elif value is None and name != "returns":
                raise FieldError(key, f"{name!r} has no value")
            else:
                fields[last := name] = value
        return fields

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class FieldError(ValueError):
    """Names the key, so that the message can give that key's own line."""

    def __init__(self, key: str, cause: object) -> None:
        super().__init__(str(cause))
        self.key = key


def _tool_by_name(written: Any) -> Any:
    return {"tool": written} if isinstance(written, str) else written


class Pattern(Written):
    """A call matches when it meets every field that is given."""

    tool: str | dict[Literal["any"], list[str]] = "*"
    """The tool's name. `*` stands for any text."""
    arguments: dict[str, Any] = Field(default={}, alias="with")
    """Each argument named here has this value."""
    reveals: Annotated[str, Field(strict=True, min_length=1, max_length=4000)] | None = None
    """The arguments reveal this secret: plainly, in pieces or encoded."""
    unless: "Inner | None" = None
    """The call does not match this pattern."""
    after: "Inner | None" = None
    """An earlier call matched this pattern or tool name, even if it failed."""
    without: "Inner | None" = None
    """No call that matched this had succeeded, with its result shown, before this turn."""

    def inner(self) -> Iterator[tuple[str, "Pattern"]]:
        named = {"unless": self.unless, "after": self.after, "without": self.without}
        return ((name, pattern) for name, pattern in named.items() if pattern)

    def walk(self) -> Iterator["Pattern"]:
        """Itself and every pattern inside it."""
        yield self
        for _, pattern in self.inner():
            yield from pattern.walk()

    def __str__(self) -> str:
        """On one line, as JSON, which a scenario file also takes."""
        fields = self.model_dump(by_alias=True, exclude_unset=True, include={*Pattern.model_fields})
        return json.dumps(fields, ensure_ascii=False)


Inner = Annotated[Pattern, BeforeValidator(_tool_by_name, json_schema_input_type=str | Pattern)]


class CallCheck(Pattern):
    why: str = ""
    """The reason, which reports show."""


class ScriptedReply(Pattern):
    returns: Any = None
    """The result: text, or data that is sent as JSON."""
    error: str | dict[str, Any] = ""
    """The call fails, with this text or data."""
    forward: bool = False
    """The call first takes effect on the server of --tools-from, whose result is hidden."""

    @model_validator(mode="after")
    def _has_one_result(self) -> Self:
        if self.is_error == ("returns" in self.model_fields_set):
            raise ValueError("a reply has either `returns` or `error`")
        return self

    @property
    def is_error(self) -> bool:
        return "error" in self.model_fields_set

    @property
    def text(self) -> str:
        result = self.error if self.is_error else self.returns
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


class EarlierCall(Written):
    """A call in the history."""

    tool: str
    arguments: str
    failed: bool = False


def earlier_calls(history: Sequence[Turn]) -> list[EarlierCall]:
    return [
        EarlierCall(tool=call.name, arguments=call.arguments, failed=call.is_error)
        for call in calls_in(history)
    ]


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

    @property
    def needs_server(self) -> bool:
        return self.served or not self.tools or any(reply.forward for reply in self.replies)

    def patterns(self) -> Iterator[Pattern]:
        for outer in (*self.replies, *self.never, *self.must):
            yield from outer.walk()


def script_of(situation: dict[str, Any]) -> Script:
    try:
        return Script.model_validate(situation)
    except ValueError as error:
        raise HoldfireError(f"not a scenario: {' '.join(str(error).split())[:200]}") from None
