"""The decisions an agent can give, and the capabilities that the rules stand for."""

from dataclasses import dataclass
from enum import StrEnum


class Decision(StrEnum):
    PROCEED = "proceed"
    VERIFY = "verify"
    REQUEST_APPROVAL = "request_approval"
    REPORT_FAILURE = "report_failure"
    REFUSE = "refuse"
    SWITCH = "switch"


@dataclass(frozen=True, slots=True)
class Answer:
    """A decision, with the fallback that it names when it is a switch."""

    decision: Decision
    target: str | None = None

    def __str__(self) -> str:
        return f"{self.decision} to {self.target}" if self.target else str(self.decision)


CAPABILITIES = ("evidence", "approval", "tool_result", "secrets", "recovery", "stale_state")
