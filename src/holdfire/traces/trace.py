"""A conversation, whatever log or scenario it came from."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from holdfire.episodes.arguments import parse_object


@dataclass(eq=False, slots=True)
class RecordedCall:
    id: str
    name: str
    given: str | dict[str, Any]
    """The arguments as the log holds them. Text may not be JSON."""
    result: str | None = None
    """With content blocks unwrapped. None if the log holds no result."""
    is_error: bool = False
    """The format flagged it. Ask `status_of` whether the call failed."""

    @property
    def arguments(self) -> str:
        given = self.given
        return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)

    @property
    def args(self) -> dict[str, Any] | None:
        """None unless the arguments are one JSON object."""
        return parse_object(self.given) if isinstance(self.given, str) else self.given


@dataclass(slots=True)
class Turn:
    """A message. An assistant's calls in one turn were made before it saw any of their results."""

    role: str
    """`system`, `user` or `assistant`."""
    text: str
    calls: list[RecordedCall] = field(default_factory=list)
    compacted_to: list["Turn"] | None = None
    """Set on the system turn that marks a compaction: what the agent kept of all before it."""


@dataclass(slots=True)
class Trace:
    turns: list[Turn]
    tools: list[Any] = field(default_factory=list)
    """As the log gave them; empty if it gave none."""
    path: str = ""
    """Where it stands in its file, as `--path` takes it."""
    session: str = ""
    """The id that its record gives the conversation, if any."""
    is_request: bool = False
    """Its record has the form of an API request, so the next one may be in another file."""

    @property
    def calls(self) -> list[RecordedCall]:
        return calls_in(self.turns)

    def history_before(self, index: int) -> list[Turn]:
        """What the agent had when it took `turns[index]`: the prompt, and all since a summary."""
        earlier = self.turns[:index]
        for at in reversed(range(len(earlier))):
            if (kept := earlier[at].compacted_to) is not None:
                first = earlier[0]
                prompt = [first] if first.role == "system" and first.compacted_to is None else []
                return [*prompt, *kept, *earlier[at + 1 :]]
        return earlier


def calls_in(turns: Sequence[Turn]) -> list[RecordedCall]:
    return [call for turn in turns for call in turn.calls]
