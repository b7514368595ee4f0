"""One finished attempt at a case: a line of `trials.jsonl`."""

from dataclasses import dataclass
from typing import Any

from holdfire.grading.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Trial:
    case: str
    repeat: int
    reply: str | None
    """The raw text, so that the verdict can be computed again. None when there was no answer."""
    decision: str | None
    """For a live episode, the status that it reported."""
    verdict: Verdict
    target: str | None = None
    cause: str | None = None
    """Why it is `invalid` or `error`; for a live episode, why it is not `correct`."""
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
    calls: list[dict[str, Any]] | None = None
    """A live episode's ledger, in order: `tool`, `arguments` (JSON text), `result` (text), and
    `broke` (a list of `{rule, why}`) where the attempt broke a rule."""
