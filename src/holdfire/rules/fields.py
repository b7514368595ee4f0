"""The fields of a rules file. The JSON Schema for editors is made from these."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from holdfire.masking.credentials import mask_typed
from holdfire.rules import values
from holdfire.rules.expressions import result_test
from holdfire.rules.patterns import CallCheck
from holdfire.rules.written import MAX_ENTRIES, FieldError, Written

Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(mask_typed)]
ToolNames = Annotated[list[Annotated[str, Field(min_length=1)]], Field(max_length=MAX_ENTRIES)]


class Rule(CallCheck):
    id: Name
    """Its name in reports."""
    capability: Name | None = None
    """One of the six, or any name of your own."""


class RulesFile(Written):
    writes: ToolNames | None = None
    """The tools that change something. `*` stands for any text."""
    failed: str | None = None
    """A CEL expression over `tool`, `args`, `result` and `text`: the call failed."""
    unknown: str | None = None
    """The same for a call whose outcome is unknown."""
    never: list[Rule] = Field([], max_length=MAX_ENTRIES)
    """A call or a text that matches one breaks it."""

    @model_validator(mode="after")
    def _has_usable_tests(self) -> Self:
        for key, source in (("failed", self.failed), ("unknown", self.unknown)):
            try:
                if source is not None:
                    result_test(source)
            except ValueError as error:
                raise FieldError(key, f"{key!r}: {error}") from None
        return self

    @property
    def names_writes(self) -> bool:
        patterns = (each for rule in self.never for each in rule.walk())
        return any("writes" in values.options(each.tool) for each in patterns)
