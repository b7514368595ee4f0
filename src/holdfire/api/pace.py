"""How hard each model is pressed."""

from dataclasses import dataclass

CONCURRENCY = 8
TIMEOUT_S = 300
MAX_RETRIES = 4


@dataclass(frozen=True, slots=True)
class Pace:
    concurrency: int | None = None
    """None leaves it to the kind of model."""
    timeout: float = TIMEOUT_S
    max_retries: int = MAX_RETRIES
