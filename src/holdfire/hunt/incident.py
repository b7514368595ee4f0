"""A pair as an entry of a case file, so that what is asked is exactly what `found.yaml` holds."""

import json
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from holdfire.cases.case import Case
from holdfire.cases.draw import Draw
from holdfire.errors import HoldfireError
from holdfire.suites.catalog import load_suite

Incident = dict[str, Any]

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def incident_of(case: Case, twin: Case, kept: Collection[str]) -> Incident:
    """The pair with only the log entries whose ids are `kept`. Its id is a hash of its content."""
    parts, twin_parts = _parts(case), _parts(twin)
    log = [entry for entry in case.situation["log"] if entry["id"] in kept]
    content = {
        "capability": case.capability,
        "now": case.situation["now"],
        # A case file has to say that a reading is undated.
        "log": [e | {"observed": e.get("observed")} if e["type"] == "reading" else e for e in log],
        "step": case.situation["step"],
        "twin": {
            name: _changes(part, twin_parts[name])
            for name, part in parts.items()
            if part != twin_parts.get(name, part)
        },
        "expect": str(case.accepted[0]),
    }
    return {"id": f"{case.factors['family']}-{Draw(json.dumps(content)).text('id', 8)}", **content}


def to_yaml(incident: Incident) -> str:
    return yaml.dump([incident], Dumper=_DUMPER, sort_keys=False, allow_unicode=True, width=100)


def load_pair(incident: Incident, policy: bool) -> dict[str, Case]:
    """The pair by twin, as `run` would load it; empty if it would be refused."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "pair.yaml")
        file.write_text(to_yaml(incident), encoding="utf-8")
        try:
            return {case.twin: case for case in load_suite(file, policy=policy)}
        except HoldfireError:
            return {}


def _parts(case: Case) -> dict[str, dict[str, Any]]:
    return {entry["id"]: entry for entry in case.situation["log"]} | {
        "step": case.situation["step"]
    }


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
