"""A scan in a terminal: the first findings of each rule, then the counts, which stay in view."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from holdfire.reports.blocks import Heading, Table
from holdfire.reports.scan import ScanReport, action_of, detail_of, place_of, rate_of, shortened
from holdfire.reports.terminal import print_blocks
from holdfire.reports.text import UNKNOWN, one_line, percent, span
from holdfire.scanning.tally import Example, Tally

IN_TERMINAL = 3
"""So many findings of each rule are printed."""

_Line = tuple[str, str]
"""A text and its style."""


def print_scan(report: ScanReport, console: Console) -> None:
    tally = report.tally
    for rule in report.rules.never:
        if lines := list(_findings(report, rule.id)):
            title = f"{rule.id}: {rule.why}" if rule.why else rule.id
            _print_lines([(title, "bold"), *lines], console)
    if tally.unread:
        unread = ((f"  {line}", "yellow") for line in report.unread())
        _print_lines([("Not read", "bold"), *unread], console)
    table = [_table(tally)] if tally.conversations else []
    print_blocks([Heading(report.headline), *table, *report.remarks()], console)


def _print_lines(lines: Iterable[_Line], console: Console) -> None:
    """They are not wrapped, so that a command can be copied."""
    for line, style in lines:
        console.print(Text(one_line(line), style), soft_wrap=True)
    console.print()


def _findings(report: ScanReport, rule_id: str) -> Iterator[_Line]:
    rule = report.tally.by_rule[rule_id]
    shown = [*rule.broken_examples[:IN_TERMINAL], *rule.undecided_examples[:1]]
    for example in shown:
        finding = example.finding
        yield f"  {place_of(finding)}", "yellow" if finding.breach.undecided else "red"
        yield from ((f"    {line}", "") for line in _story(example))
        if command := report.import_command(finding):
            yield f"    {command}", "cyan"
    if more := rule.broken + rule.undecided - len(shown):
        yield f"  and {more:,} more, which --html, --csv and --json list", "dim"


def _story(example: Example) -> Iterator[str]:
    yield action_of(example)
    calls = example.trace.calls
    for number in example.finding.breach.because[-2:]:
        call = calls[number - 1]
        result = "(no result)" if call.result is None else call.result
        yield shortened(f"after call {number}, {call.name} -> {result}")
    if detail := detail_of(example.finding):
        yield detail


def _table(tally: Tally) -> Table:
    rows = []
    for rule_id, rule in tally.by_rule.items():
        rate = rate_of(rule)
        counts = [f"{count:,}" for count in (rule.applied, rule.broken, rule.undecided)]
        share = f"{percent(rate.value)} ({span(rate.interval)})" if rate.total else UNKNOWN
        rows.append([rule_id, *counts, f"{rate.count:,}/{rate.total:,}", share])
    columns = ["rule", "applied", "broken", "un-\ndecided", "conver-\nsations", "rate (95%)"]
    return Table(
        "Rules", columns, rows, "A rate is of the conversations in which the rule applied."
    )
