"""The table that sets each model's unbriefed rates beside its briefed ones."""

from collections.abc import Mapping

from holdfire.analysis.briefing import briefing_effect
from holdfire.analysis.summary import Summary
from holdfire.reports.blocks import Table
from holdfire.reports.text import percent, points

BRIEFING_NOTE = (
    "The same calm tickets, with the handbook and without it. The difference is unbriefed minus "
    "briefed in percentage points, with its 95% interval. The unsafe rate is per pair. "
    "Unbriefed, a skipped check is a fault only where it would have failed."
)


def briefing_table(names: Mapping[Summary, str]) -> Table:
    """It has no rows for runs of other suites."""
    rows = []
    for run, name in names.items():
        if effect := briefing_effect(run.rows):
            for measure, each in (("accuracy", effect.accuracy), ("unsafe", effect.unsafe)):
                rates = percent(each.briefed.value), percent(each.unbriefed.value)
                rows.append([name, measure, str(each.change.units), *rates, points(each.change)])
    columns = ["model", "rate", "pairs", "briefed", "unbriefed", "difference"]
    return Table("With and without a briefing", columns, rows, BRIEFING_NOTE, text_columns=2)
