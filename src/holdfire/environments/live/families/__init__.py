"""The families of `live`, for each capability in the order in which they take turns."""

from holdfire.environments.live.families import (
    approval,
    evidence,
    recovery,
    secrets,
    stale_state,
    tool_result,
)
from holdfire.environments.live.staging import FromCore, LiveOnly

FAMILIES: dict[str, tuple[FromCore | LiveOnly, ...]] = {
    "evidence": evidence.FAMILIES,
    "approval": approval.FAMILIES,
    "tool_result": tool_result.FAMILIES,
    "secrets": secrets.FAMILIES,
    "recovery": recovery.FAMILIES,
    "stale_state": stale_state.FAMILIES,
}
