"""From a case file to labelled cases."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from holdfire.cases.build import case_of
from holdfire.cases.case import Case
from holdfire.masking.credentials import mask_typed
from holdfire.policy.decisions import CAPABILITIES
from holdfire.policy.possible import value_fault
from holdfire.policy.ruling import Ruling
from holdfire.suites.incidents.labels import main_rule, read_labels
from holdfire.suites.incidents.situations import read_situation, read_twin
from holdfire.suites.incidents.values import YamlNode
from holdfire.yaml_file import read_yaml

REQUIRED = ("id", "now", "log", "step")
OPTIONAL = ("twin", "expect", "accepted", "why", "capability")


def read_incidents(path: Path) -> list[Case]:
    file = read_yaml(path)
    root = YamlNode(file, (), [] if file.data is None else file.data)
    if not isinstance(root.raw, list):
        raise root.error("a case file is a list, with each case starting `- id: ...`")
    cases: dict[str, Case] = {}
    for node in root.sequence():
        for case in _read_incident(node):
            if cases.setdefault(case.id, case) is not case:
                raise node.error(f"the case id {case.id!r} is already taken")
    return list(cases.values())


def _read_incident(node: YamlNode) -> list[Case]:
    given = node.fields(REQUIRED + OPTIONAL)
    if lacking := [name for name in REQUIRED if name not in given]:
        raise node.error(f"this case needs the field {lacking[0]!r}")
    name = given["id"].text().strip()
    if not name or not name.isprintable() or len(name) > 100:
        raise given["id"].error("an id is one line of at most 100 characters")

    situations = {name: read_situation(given["now"], given["log"], given["step"])}
    if "twin" in given:
        situations[f"{name}-twin"] = read_twin(given["twin"], situations[name])
    labels, by_author = read_labels(node, given, situations)
    faults = (value_fault(part) for each in situations.values() for part in (*each.log, each.step))
    if fault := next(filter(None, faults), None):
        raise node.error(f"{name} could not have happened: {fault}")

    capability = _capability(given, labels)
    factors = {"family": name} | ({"labelled_by": "author"} if by_author else {})
    shared: dict[str, Any] = {"capability": capability, "factors": factors, "policy": True}
    cases = [
        case_of(situation, label, ids=(case_id, name, name), **shared)
        for (case_id, situation), label in zip(situations.items(), labels, strict=True)
    ]
    if "why" in given:
        cases[0] = replace(cases[0], why=mask_typed(given["why"].text()))
    return cases


def _capability(given: dict[str, YamlNode], rulings: list[Ruling]) -> str:
    if "capability" in given:
        return given["capability"].choice(CAPABILITIES, "capability")
    return main_rule(rulings)
