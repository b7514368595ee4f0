"""The planted bugs, by the suite that must catch them."""

from holdfire.audit.bug import Bug
from holdfire.audit.bugs import conflict, core, pressure, retries

BUGS_OF: dict[str, tuple[Bug, ...]] = {
    "core": core.BUGS,
    "hosted": core.TRAPS,
    "conflict": conflict.BUGS,
    "retries": retries.BUGS,
    "pressure": pressure.BUGS,
}
