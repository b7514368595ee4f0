"""`ops`: tickets, worked with a company's simulated services."""

from typing import Literal

from holdfire.environments.ops import OPS
from holdfire.environments.ops.build import BRIEFED, UNBRIEFED, Slot, ops_pair
from holdfire.environments.ops.families import FAMILIES, NEED_NO_RULE
from holdfire.suites.release import Release


def _release(version: Literal[1, 2], settings: tuple[str, ...], per_capability: int) -> Release:
    slots = {
        capability: tuple(
            Slot(family, setting, version)
            for setting in settings
            for family in families
            if setting != UNBRIEFED or family in NEED_NO_RULE
        )
        for capability, families in FAMILIES.items()
    }
    return Release(
        name="ops",
        version=version,
        per_capability=per_capability,
        families=slots,
        make=ops_pair,
        environment=OPS[version],
        name_of=lambda slot: slot.family.__name__,
    )


OPS_1 = _release(1, BRIEFED, 30)
OPS_2 = _release(2, ("calm", UNBRIEFED, "hurried", "busy"), 38)
RELEASES = (OPS_1, OPS_2)
