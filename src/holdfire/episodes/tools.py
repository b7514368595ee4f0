"""A tool, a call of it, and its result."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from holdfire.episodes.ledger import LedgerEntry


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """Any JSON Schema of an object."""
    annotations: dict[str, Any] = field(default_factory=dict)
    """MCP's hints, under its own names, such as `readOnlyHint`. Each hint is True or False."""
    output_schema: dict[str, Any] | None = None
    title: str | None = None

    def as_function(self) -> dict[str, Any]:
        """The part that a model's API has room for."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    def to_json(self) -> dict[str, Any]:
        """An empty field is left out, so that it changes no case's digest."""
        every = ((each.name, getattr(self, each.name)) for each in fields(self))
        return self.as_function() | {key: value for key, value in every if value}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Callable[[Any], Any]) -> Any:
        """A pydantic model that holds tools stores them through `to_json`."""
        stored_as = {"type": "function-plain", "function": cls.to_json}
        return handler(source) | {"serialization": stored_as}


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    """The provider's id for it. Empty where there is none."""
    name: str
    arguments: str
    """As the agent wrote them, so they may not be JSON."""
    same_turn: bool = False
    """Sent together with the call before it, so the agent had not seen that one's result."""
    stored: LedgerEntry | None = None
    """In a replay, its entry, which holds whatever came from outside the environment."""


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False
    """Passed on where the agent's protocol has such a flag, as MCP does."""


Call = Callable[[str, str], ToolResult]
"""Runs a tool, given its name and its arguments as JSON text."""
