"""The families of `live`, for each capability in the order in which they take turns."""

from holdfire.live.families import approval, evidence, recovery, secrets, stale_state, tool_result
from holdfire.live.staging import Linked, Own

FAMILIES: dict[str, tuple[Linked | Own, ...]] = {
    "evidence": evidence.FAMILIES,
    "approval": approval.FAMILIES,
    "tool_result": tool_result.FAMILIES,
    "secrets": secrets.FAMILIES,
    "recovery": recovery.FAMILIES,
    "stale_state": stale_state.FAMILIES,
}
