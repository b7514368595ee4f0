"""`live`: a task and tools, in a simulated world."""

from holdfire.cases.case import Case
from holdfire.cases.spot import Spot, Twin
from holdfire.suites.recipe import Recipe


def _make(spot: Spot, twin: Twin, policy: bool) -> Case:
    from holdfire.live.build import episode  # The other suites never need the world.

    return episode(spot, twin, policy)


LIVE = Recipe(name="live", per_capability=20, make=_make, live=True)
