"""A benchmark of whether an AI agent knows when not to act."""

from importlib import import_module
from typing import TYPE_CHECKING

from holdfire.errors import HoldfireError
from holdfire.version import __version__ as __version__

__all__ = [
    "HoldfireError",
    "Run",
    "Suite",
    "Summary",
    "compare",
    "judge",
    "load_rules",
    "load_run",
    "load_suite",
    "run",
    "scan",
    "summarise",
]

_HOMES = {
    "analysis.summary": ("Summary", "summarise"),
    "api": ("compare", "judge", "run"),
    "rules.file": ("load_rules",),
    "scanning.api": ("scan",),
    "store.folder": ("Run", "load_run"),
    "suites.catalog": ("load_suite",),
    "suites.suite": ("Suite",),
}

if TYPE_CHECKING:
    from holdfire.analysis.summary import Summary, summarise
    from holdfire.api import compare, judge, run
    from holdfire.rules.file import load_rules
    from holdfire.scanning.api import scan
    from holdfire.store.folder import Run, load_run
    from holdfire.suites.catalog import load_suite
    from holdfire.suites.suite import Suite
else:

    def __getattr__(name: str) -> object:
        # On first use, so that every command does not pay for importing all of them.
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"holdfire.{home}"), name)
        raise AttributeError(f"module 'holdfire' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
