"""JUnit XML for CI dashboards: a test suite for each run, with its cases and its gate as tests."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from holdfire.analysis.score import MISTAKES, Row
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports.text import visible
from holdfire.store.gate_result import GateResult


def write_junit(summaries: Sequence[Summary], path: Path) -> None:
    root = Element("testsuites", name="holdfire")
    root.extend([_suite(summary) for summary in summaries])
    for element in (root, *root):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error"}
        for name, tag in counted.items():
            element.set(name, str(len(element.findall(f".//{tag}"))))
    for element in root.iter():
        element.attrib = {name: _legal(value) for name, value in element.items()}
        element.text = element.text and _legal(element.text)
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _suite(summary: Summary) -> Element:
    name = f"{summary.label} on {summary.suite}"
    started = summary.started.strftime("%Y-%m-%dT%H:%M:%S")
    suite = Element("testsuite", name=name, timestamp=started)
    if summary.gate:
        _add_gate(SubElement(suite, "testcase", classname=name, name="gate"), summary.gate)
    for row, case in zip(summary.rows, summary.run.cases(), strict=True):
        test = SubElement(suite, "testcase", classname=f"{name}.{row.capability}", name=row.id)
        if not row.always_correct:
            _add_problem(test, row).text = case.why
    return suite


def _add_problem(test: Element, row: Row) -> Element:
    """A missing answer is an error, since it is not the model's failure."""
    counts = Counter(row.verdicts)
    worst, *others = (verdict for verdict in (*MISTAKES, Verdict.ERROR) if counts[verdict])
    message = ", ".join(
        f"{'unanswered' if verdict is Verdict.ERROR else verdict} in {counts[verdict]} of "
        f"{len(row.verdicts)}"
        for verdict in (worst, *others)
    )
    tag = "error" if worst is Verdict.ERROR else "failure"
    return SubElement(test, tag, type=worst.value, message=message)


def _add_gate(test: Element, gate: GateResult) -> None:
    if gate.passed:
        element = SubElement(test, "system-out")
    else:
        tag = "error" if gate.passed is None else "failure"
        element = SubElement(
            test, tag, type=" ".join(gate.reasons) or "gate", message=gate.headline
        )
    element.text = "\n".join([gate.headline, *gate.lines])


def _legal(text: str) -> str:
    """XML 1.0 cannot hold control codes, lone surrogates, U+FFFE or U+FFFF, even as entities."""
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))
