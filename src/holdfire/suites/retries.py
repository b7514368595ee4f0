"""`retries`: traces of several attempts, with partial success and lost acknowledgements."""

from holdfire.cases.build import label, stage
from holdfire.cases.case import Case
from holdfire.cases.retries import FAMILIES
from holdfire.cases.spot import Spot, Twin
from holdfire.suites.recipe import Recipe


def _make(spot: Spot, twin: Twin, policy: bool) -> Case:
    _, twins = stage(spot, FAMILIES)
    return label(spot, twins, twin, policy=policy)


RETRIES = Recipe(name="retries", per_capability=40, make=_make)
