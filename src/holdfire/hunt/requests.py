"""The limit on a hunt's requests. In an episode, each turn is one."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.runs.turns import REMINDERS
from holdfire.store.trial import Trial


class Probe(NamedTuple):
    """A case to ask. Its twin is stored with it, so that `show` can set them side by side."""

    suite: str
    case: Case
    twin: Case
    repeat: int = 0


Ask = Callable[[Sequence[Probe]], Awaitable[list[Trial]]]
"""Gives a trial for each probe, in the same order. It gives fewer if the model has stopped."""


class Requests:
    """What is asked depends on the answers alone, never on their timing or on the concurrency."""

    def __init__(self, ask: Ask, limit: int) -> None:
        self._ask, self.limit = ask, limit
        self.spent = 0
        self.unusable = 0
        """The last requests, too few for any episode of the latest round to start."""

    @property
    def left(self) -> int:
        return self.limit - self.spent

    async def ask(self, probes: Sequence[Probe]) -> list[tuple[Probe, Trial]]:
        """Ask the first probes, as many as the limit allows. An episode is never cut short."""
        most = [_most_requests(probe.case) for probe in probes]
        self.unusable = min(most, default=1) - 1
        trials: list[Trial] = []
        while count := sum(total <= self.left for total in accumulate(most[len(trials) :])):
            answers = await self._ask(probes[len(trials) : len(trials) + count])
            self.spent += sum(map(requests_in, answers))
            trials += answers
            if len(answers) < count:
                self.limit = self.spent
        return list(zip(probes, trials, strict=False))


def requests_in(trial: Trial) -> int:
    """The turns of an agent with its own loop cannot be seen, so each of its calls counts."""
    return trial.turns or len(trial.calls or ()) or 1


def _most_requests(case: Case) -> int:
    return open_episode(case).environment.limit.most + REMINDERS if case.environment else 1
