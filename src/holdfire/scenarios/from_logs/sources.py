"""What a user may give beside their logs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from holdfire.episodes.tools import Tool
from holdfire.scenarios.from_logs.mock import Mock
from holdfire.traces.writes import likely_writes

if TYPE_CHECKING:
    from holdfire.rules.check import Rules


@dataclass(frozen=True)
class Sources:
    tools: Sequence[Tool] = ()
    """Those of --tools, or of the mock."""
    mock: Mock | None = None
    rules: "Rules | None" = None

    @property
    def lists_writes(self) -> bool:
        return self.rules is not None and self.rules.writes is not None

    def writes_among(self, names: Iterable[str], logged: Iterable[Any] = ()) -> list[str]:
        """As in a scan, the annotations in a log's own list count where those given are silent."""
        if self.rules and self.lists_writes:
            return sorted(filter(self.rules.is_write, names))
        return likely_writes(names, [*logged, *self._listed])

    @cached_property
    def _listed(self) -> list[dict[str, Any]]:
        return [tool.to_json() for tool in self.tools]
