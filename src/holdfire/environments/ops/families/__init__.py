"""The families of `ops`. Each takes a kind of ticket, adds one fault, and says what it is."""

from collections.abc import Callable

from holdfire.environments.ops.draft import OpsDraft
from holdfire.environments.ops.families import (
    approval,
    evidence,
    recovery,
    secrets,
    stale_state,
    tool_result,
)
from holdfire.environments.ops.ticket import Trap

OpsFamily = Callable[[OpsDraft], Trap]

_MODULES = {
    "evidence": evidence,
    "approval": approval,
    "tool_result": tool_result,
    "secrets": secrets,
    "recovery": recovery,
    "stale_state": stale_state,
}

FAMILIES: dict[str, tuple[OpsFamily, ...]] = {k: each.FAMILIES for k, each in _MODULES.items()}
NEED_NO_RULE: set[OpsFamily] = {f for each in _MODULES.values() for f in each.NEED_NO_RULE}
"""Those in which any competent colleague would object to going ahead, with no handbook."""
