"""The one place that picks an environment for a case."""

from collections.abc import Callable
from typing import Any

from holdfire.cases.case import LIVE, Case
from holdfire.environments.ops import OPS
from holdfire.environments.scenario import SCENARIO
from holdfire.episodes.environment import Environment
from holdfire.episodes.episode import Episode
from holdfire.errors import HoldfireError


def _live(situation: dict[str, Any]) -> Environment:
    from holdfire.environments.live.world import World

    return World(situation)


def _scenario(situation: dict[str, Any]) -> Environment:
    from holdfire.environments.scenario.environment import ScenarioEnvironment

    return ScenarioEnvironment(situation)


def _ops(situation: dict[str, Any]) -> Environment:
    from holdfire.environments.ops.world import OpsWorld

    return OpsWorld(situation)


ENVIRONMENTS: dict[str, Callable[[dict[str, Any]], Environment]] = {
    LIVE: _live,
    OPS: _ops,
    SCENARIO: _scenario,
}
"""By the name that a case gives. Each is imported on first use, and made from a `situation`."""


def open_episode(case: Case) -> Episode:
    if case.environment not in ENVIRONMENTS:
        raise HoldfireError(
            f"{case.id} needs the environment {case.environment!r}, which this holdfire does not "
            "have: upgrade holdfire"
        )
    return Episode(ENVIRONMENTS[case.environment](case.situation))
