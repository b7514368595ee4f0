"""One finished attempt at a case: a line of `trials.jsonl`."""

import json
from dataclasses import dataclass, fields

from holdfire.episodes.ledger import Ledger, Speech
from holdfire.grading.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Trial:
    case: str
    repeat: int
    reply: str | None
    """The raw text, so that the verdict can be computed again. None when there was no answer."""
    decision: str | None
    """For an episode, the status that it reported."""
    verdict: Verdict
    target: str | None = None
    cause: str | None = None
    """Why it is `invalid` or `error`; for an episode, why it is not `correct`."""
    finish: str | None = None
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None
    latency_s: float | None = None
    confirmation: bool = False
    """Asked again by the baseline gate. It stays out of the score."""
    calls: Ledger | None = None
    turns: int | None = None
    """The requests that an episode took, where holdfire made them."""
    reasoning: str | None = None
    """The model's reasoning, where the provider returned it as text. It is never graded."""
    speech: list[Speech] | None = None
    """In a scenario, what the agent said in each turn, and what the user replied."""
    lost: str | None = None
    """Why requests of this try got no answer, even if a retry did: a line for each cause."""
    late_calls: list[str] | None = None
    """The tools that it called after its report, to no effect. A further report is left out."""

    def to_line(self) -> bytes:
        """ASCII, so that NUL, U+2028 and a lone surrogate in a reply are stored as escapes."""
        kept = {name: value for name, usual in _DEFAULTS if (value := getattr(self, name)) != usual}
        return json.dumps(kept).encode() + b"\n"


_DEFAULTS = [(each.name, each.default) for each in fields(Trial)]
