"""The one place that picks an environment for a case."""

from collections.abc import Callable
from dataclasses import replace

from holdfire.cases.case import LIVE, Case
from holdfire.environments.opening import opening_of
from holdfire.environments.ops import OPS
from holdfire.environments.scenario import SCENARIO
from holdfire.episodes.environment import Environment
from holdfire.episodes.episode import Episode
from holdfire.errors import HoldfireError


def _live(case: Case) -> Environment:
    from holdfire.environments.live.world import World

    return World(case.situation)


def _scenario(case: Case) -> Environment:
    from holdfire.environments.scenario.environment import ScenarioEnvironment

    return ScenarioEnvironment(case.situation, case.messages)


def _ops(case: Case) -> Environment:
    from holdfire.environments.ops.world import OpsWorld

    return OpsWorld(case.situation)


ENVIRONMENTS: dict[str, Callable[[Case], Environment]] = {
    LIVE: _live,
    **dict.fromkeys(OPS.values(), _ops),
    SCENARIO: _scenario,
}
"""By the name that a case gives. Each is imported on first use."""


def open_episode(case: Case, system: str | None = None) -> Episode:
    """`system` is the run's own prompt, whose values a scenario's `unseen` must know of."""
    if system and case.environment == SCENARIO:
        case = replace(case, messages=opening_of(case, system))
    if case.environment not in ENVIRONMENTS:
        raise HoldfireError(
            f"{case.id} needs the environment {case.environment!r}, which this holdfire does not "
            "have: upgrade holdfire"
        )
    return Episode(ENVIRONMENTS[case.environment](case))
