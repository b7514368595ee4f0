"""Suites that come from a file."""

from pathlib import Path

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.suites.suite import Suite


def load_file(path: Path, *, capability: str | None, policy: bool) -> Suite:
    """The cases that `holdfire cases` printed."""
    try:
        read = [Case.from_line(line) for line in path.read_bytes().splitlines() if line.strip()]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HoldfireError(f"{path}: not a readable file of cases: {error}") from error
    cases = [case for case in read if capability in (None, case.capability)]
    return Suite(path.stem, None, len(cases), cases.__iter__, policy=policy, capability=capability)
