"""`holdfire.scan`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from holdfire.rules.check import Rules
from holdfire.scanning.inputs import logs_under, rules_in, tools_in
from holdfire.scanning.scanner import Scanner
from holdfire.scanning.sharing import scan_files

_Path = str | os.PathLike[str]


def scan(
    paths: _Path | Iterable[_Path],
    rules: Rules | _Path | None = None,
    *,
    tools: _Path | None = None,
) -> dict[str, Any]:
    """What `holdfire scan --json` prints, worked out in this process.

    `rules` is a rules file, or what `load_rules` gives. Without it, the starter rules are used.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    tools_file = None if tools is None else Path(tools)
    known = tools_in(tools_file)
    if not isinstance(rules, Rules):
        rules = rules_in(None if rules is None else Path(rules), known)
    files = logs_under([Path(each) for each in listed], tools_file)
    return scan_files(Scanner(rules, known), files).to_json()
