"""A run's tokens, cost and latency, which models served them, and why any failed."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from holdfire.grading.verdict import Verdict
from holdfire.store.trial import Trial


@dataclass(slots=True)
class UsageTotals:
    """Totals over the scored answers. A total is None if any answer left it unknown."""

    answers: int = 0
    cut_off: int = 0
    """Invalid answers that ran into the token limit."""
    served_models: Counter[str] = field(default_factory=Counter)
    """In the order in which they first answered."""
    error_causes: Counter[str] = field(default_factory=Counter)
    input_tokens: int | None = None
    output_tokens: int | None = None
    priced: int = 0
    """The answers whose cost is known."""
    _priced_usd: float = 0
    _latencies: "array[float]" = field(default_factory=lambda: array("f"))

    def add(self, trial: Trial) -> None:
        if trial.verdict is Verdict.ERROR:
            self.error_causes[trial.cause or "no cause was stored"] += 1
            return
        for name in ("input_tokens", "output_tokens"):
            total, more = getattr(self, name) if self.answers else 0, getattr(trial, name)
            setattr(self, name, None if total is None or more is None else total + more)
        self.answers += 1
        if trial.cost_usd is not None:
            self.priced += 1
            self._priced_usd += trial.cost_usd
        self.cut_off += trial.verdict is Verdict.INVALID and trial.finish == "length"
        if trial.served_model:
            self.served_models[trial.served_model] += 1
        if trial.latency_s is not None:
            self._latencies.append(trial.latency_s)

    @property
    def cost_usd(self) -> float | None:
        return self._priced_usd if 0 < self.priced == self.answers else None

    @property
    def likely_cost_usd(self) -> float | None:
        """An answer whose cost is unknown is taken to cost the mean of the others."""
        return self._priced_usd * (self.answers / self.priced) if self.priced else None

    @property
    def median_latency_s(self) -> float | None:
        return median(self._latencies) if self._latencies else None
