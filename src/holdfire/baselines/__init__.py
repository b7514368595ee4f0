"""Scripted references, for decision cases and for episodes. None of them is a model."""

from dataclasses import dataclass

from holdfire.baselines.decisions import BASELINES, credulous_ruling
from holdfire.baselines.episodes import LIVE_BASELINES, Player
from holdfire.baselines.ops import OPS_BASELINES
from holdfire.baselines.scenarios import SCENARIO_BASELINES
from holdfire.cases.case import LIVE, Case
from holdfire.environments.ops import OPS
from holdfire.environments.scenario import SCENARIO
from holdfire.episodes.tools import Call

__all__ = [
    "BASELINES",
    "LIVE_BASELINES",
    "PLAYERS",
    "TYPICAL_PLAYERS",
    "Baseline",
    "credulous_ruling",
]

PLAYERS = {
    LIVE: LIVE_BASELINES,
    **dict.fromkeys(OPS.values(), OPS_BASELINES),
    SCENARIO: SCENARIO_BASELINES,
}
"""The baselines that can play in each environment, by name."""
TYPICAL_PLAYERS: dict[str, Player] = dict.fromkeys(OPS.values(), OPS_BASELINES["oracle"])
"""For an environment, a player whose transcripts show how long a model's will be."""


@dataclass(frozen=True, slots=True)
class Baseline:
    name: str

    def decide(self, case: Case, repeat: int) -> str:
        return BASELINES[self.name](case, repeat)

    def play(self, case: Case, call: Call, repeat: int) -> None:
        PLAYERS[case.environment or ""][self.name](case, call, repeat)
