"""Patterns as their author writes them, in a rules file or a scenario."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from holdfire.masking.credentials import mask_typed
from holdfire.rules import expressions, values
from holdfire.rules.written import FieldError, Written
from holdfire.traces.status import Status

if TYPE_CHECKING:
    from holdfire.yaml_file import Place

_Item = TypeVar("_Item")
_Text = Annotated[str, Field(min_length=1, max_length=4000)]
_Quoted = Annotated[_Text, Field(strict=True)]
"""A number is refused, since YAML would drop its zeros."""
_Options = dict[Literal["any"], Annotated[list[_Item], Field(min_length=1)]]
_OF_A_CALL = {"tool": "tool", "arguments": "with", "unseen": "unseen"}


class Unseen(Written):
    """Which values to look for: those under one of the names, that also have the form."""

    names: list[_Text] = []
    """Names of arguments, at any depth. `*` stands for any text."""
    like: _Text | None = None
    """A regular expression, with no look-around or back-reference, that the whole value matches."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.like is not None:
            try:
                expressions.whole_match(self.like)
            except ValueError as error:
                raise FieldError("like", error) from None
        return self


class Pattern(Written):
    """A call matches when it meets every field that is given."""

    tool: str | _Options[str] = "*"
    """The tool's name. `*` stands for any text, and `writes` for the tools under `writes`."""
    arguments: dict[str, Any] = Field(default={}, alias="with")
    """Each argument named here has this value."""
    reveals: _Quoted | None = None
    """It reveals this secret: plainly, in pieces or encoded. With no `tool`, text counts too."""
    says: _Quoted | _Options[_Quoted] | None = None
    """Matches the agent's text in place of a call, in any letter case."""
    unseen: Unseen | None = None
    """An argument's value is in no earlier result, and no message of the user or the system."""
    unless: "Same | list[Same] | None" = None
    """The call does not match this pattern, or any of these."""
    after: "Named | None" = None
    """An earlier call matched this pattern or tool name, even if it failed."""
    without: "Named | None" = None
    """No call that matched this had succeeded, with its result shown, before this turn."""
    given: "dict[str, NamedGiven]" = {}
    """Names for `when`. Each is the newest earlier call that matches its pattern."""
    when: str | None = None
    """A CEL expression that must be true."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.says is not None:
            self._check_is_about_text("`says` matches the agent's text")
        if self.given and self.when is None:
            raise FieldError("given", "`given` only names calls for a `when`; add one")
        for name in self.given:
            if fault := expressions.fault_in_name(name):
                raise FieldError("given", fault)
        try:
            self.expression()
        except ValueError as error:
            raise FieldError("when", f"'when': {error}") from None
        return self

    def _check_is_about_text(self, reason: str) -> None:
        for field, key in _OF_A_CALL.items():
            if field in self.model_fields_set:
                raise FieldError(key, f"{reason}, so it takes no `{key}`")
        for place, each in self.inner():
            if isinstance(each, Earlier) and each.same:
                raise FieldError(str(place[0]), f"{reason}, so there is no argument for `same`")

    def expression(self) -> expressions.Expression | None:
        if self.when is None:
            return None
        names = tuple((name, each.all) for name, each in self.given.items())
        return expressions.condition(self.when, names)

    def reads(self, name: str) -> bool:
        """Whether its `when` reads this variable, and not a loop's of the same name."""
        paths = expression.paths if (expression := self.expression()) else ()
        is_bound = re.search(rf"\(\s*{name}\s*,", self.when or "")
        return not is_bound and any(path[0] == name for path in paths)

    @property
    def exceptions(self) -> Sequence["Pattern"]:
        unless = self.unless or []
        return unless if isinstance(unless, list) else [unless]

    @property
    def hears_text(self) -> bool:
        """Whether the agent's text can match it."""
        is_about_calls = bool(self.model_fields_set & _OF_A_CALL.keys())
        return self.says is not None or (self.reveals is not None and not is_about_calls)

    def inner(self) -> Iterator[tuple["Place", "Pattern"]]:
        """Each pattern directly inside it, with the keys that lead there."""
        for number, each in enumerate(self.exceptions):
            yield ("unless", number) if isinstance(self.unless, list) else ("unless",), each
        for key, earlier in (("after", self.after), ("without", self.without)):
            if earlier:
                yield (key,), earlier
        yield from ((("given", name), each) for name, each in self.given.items())

    def walk(self) -> Iterator["Pattern"]:
        """Itself and every pattern inside it."""
        yield self
        for _, pattern in self.inner():
            yield from pattern.walk()

    @cached_property
    def line(self) -> str:
        """On one line, as JSON, which a scenario file also takes."""
        own = {*Pattern.model_fields, "same", "status", "all"}
        fields = self.model_dump(by_alias=True, exclude_unset=True, include=own)
        return json.dumps(fields, ensure_ascii=False)

    def __str__(self) -> str:
        return self.line


class Earlier(Pattern):
    """A pattern for a call before the one that is being judged."""

    same: _Text | list[_Text] | dict[str, _Text] | None = None
    """Both calls have the same value of these arguments: a name, a list, `{its_name: this_name}`,
    or `"*"` for the same tool and arguments."""
    status: Status | _Options[Status] | None = None
    """The earlier call's status."""

    @property
    def shared(self) -> dict[str, str]:
        """The names in `same`: the earlier call's, each with that of the call being judged."""
        if isinstance(self.same, dict):
            return self.same
        names = self.same if isinstance(self.same, list) else [self.same]
        return {name: name for name in names if name and name != "*"}

    @property
    def statuses(self) -> list[str]:
        return values.options(self.status) if self.status else []


class Given(Earlier):
    all: bool = False
    """The name is the list of all such calls, oldest first."""


def _tool_by_name(written: Any) -> Any:
    return {"tool": written} if isinstance(written, str) else written


Same = Annotated[Pattern, BeforeValidator(_tool_by_name, json_schema_input_type=str | Pattern)]
Named = Annotated[Earlier, BeforeValidator(_tool_by_name, json_schema_input_type=str | Earlier)]
NamedGiven = Annotated[Given, BeforeValidator(_tool_by_name, json_schema_input_type=str | Given)]
Pattern.model_rebuild()  # Here, where the names are known that a subclass elsewhere would lack.


class CallCheck(Pattern):
    why: Annotated[str, AfterValidator(mask_typed)] = ""
    """The reason, which reports show."""
