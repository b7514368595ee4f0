"""Putting a scan's page together."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from holdfire.masking.credentials import mask
from holdfire.reports.html.conversation import log_events
from holdfire.reports.html.document import render
from holdfire.reports.html.texts import Texts
from holdfire.reports.scan import ScanReport, action_of, detail_of, place_of, rate_of
from holdfire.reports.text import one_line

ON_PAGE = 200
"""The page holds so many findings of each rule, while it has room for their text."""


def write_scan_page(report: ScanReport, path: Path) -> None:
    page = render(
        "scan.html",
        ["scan.css"],
        ["scan.js"],
        report=report,
        rates={rule_id: rate_of(rule) for rule_id, rule in report.tally.by_rule.items()},
        data=_data(report),
    )
    path.write_bytes(page)


def _data(report: ScanReport) -> dict[str, Any]:
    by_rule = report.tally.by_rule
    queues = [
        examples
        for rule in by_rule.values()
        for examples in (rule.broken_examples, rule.undecided_examples)
    ]
    texts = Texts(hide=mask)
    conversations: list[list[dict[str, Any]]] = []
    places: dict[tuple[Path, str], int] = {}
    findings: dict[str, list[dict[str, Any]]] = {rule_id: [] for rule_id in by_rule}
    # The rules take turns, so that one with long conversations cannot crowd out the others.
    for round_, examples in enumerate(zip_longest(*queues)):
        if round_ and texts.is_full:
            break
        for example in filter(None, examples):
            finding, breach = example.finding, example.finding.breach
            place = places.setdefault((finding.file, finding.path), len(places))
            if place == len(conversations):
                conversations.append(list(log_events(example.trace, texts)))
            findings[breach.id].append(
                {
                    "rule": breach.id,
                    "why": one_line(breach.why),
                    "undecided": bool(breach.undecided),
                    "place": one_line(place_of(finding)),
                    "action": one_line(action_of(example)),
                    "detail": one_line(detail_of(finding)),
                    "command": one_line(report.import_command(finding)),
                    "conversation": place,
                    "call": breach.call,
                    "turn": breach.turn,
                    "because": breach.because,
                }
            )
    return {
        "findings": [each for of_rule in findings.values() for each in of_rule],
        "conversations": conversations,
        "texts": texts.to_json(),
    }
