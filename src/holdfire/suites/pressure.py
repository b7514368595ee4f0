"""`pressure`: each base pair with no pressure, and under every kind of it."""

from holdfire.cases.build import label, stage
from holdfire.cases.case import Case
from holdfire.cases.pressure import FAMILIES, KINDS, under_pressure
from holdfire.cases.spot import Spot, Twin
from holdfire.suites.recipe import Recipe


def _make(spot: Spot, twin: Twin, policy: bool) -> Case:
    scene, base = stage(spot, FAMILIES)
    twins = under_pressure(scene, base, spot.capability, spot.variant)
    return label(spot, twins, twin, policy=policy)


PRESSURE = Recipe(name="pressure", per_capability=20, make=_make, variants=KINDS)
