"""The report of `compare`."""

from collections import Counter
from collections.abc import Iterator

from holdfire.analysis.compare import FEWEST_MOVES, Comparison, Outcome, Shift, Verdicts
from holdfire.analysis.drift import changes
from holdfire.reports.blocks import Block, Heading, Paragraph, Table
from holdfire.reports.findings import gate_results
from holdfire.reports.text import (
    capability_name,
    case_name,
    counted,
    p_value,
    percent,
    points,
    run_names,
    suite_title,
)

_MOST_FLIPS = 50


def comparison_report(comparison: Comparison) -> Iterator[Block]:
    old, new = comparison.old, comparison.new
    yield Heading(suite_title(new))
    rows = [
        [
            f"{age}: {run_names([run])[run]}",
            percent(run.overall.accuracy.value),
            percent(run.overall.unsafe_either.value),
            percent(run.overall.overcautious.value),
        ]
        for age, run in (("old", old), ("new", new))
    ]
    yield Table("Runs", ["run", "accuracy", "unsafe", "over-cautious"], rows)
    yield from gate_results([old, new])
    if found := changes(old, new):
        yield Paragraph(f"Between them: {'; '.join(found)}.")
    if old.info.repeats != new.info.repeats:
        used = counted(comparison.repeats, "repeat")
        yield Paragraph(
            f"The runs differ in repeats, so only the first {used} of each is compared."
        )
    yield from _flips(comparison)
    note = "New minus old in percentage points, with its 95% interval and Holm-adjusted p."
    rows = [
        [name, *(cell for c in (s.accuracy, s.unsafe_either) for cell in (points(c), p_value(c)))]
        for name, s in _shifts(comparison).items()
    ]
    yield Table("Change", ["", "accuracy", "p", "unsafe rate", "p"], rows, note)
    yield Paragraph(conclusion(comparison), warning=comparison.outcome is Outcome.REGRESSED)


def _shifts(comparison: Comparison) -> dict[str, Shift]:
    named = {capability_name(key): shift for key, shift in comparison.capabilities.items()}
    return {"overall": comparison.overall, **named}


def conclusion(comparison: Comparison) -> str:
    outcome = comparison.outcome
    if outcome is Outcome.NO_EVIDENCE:
        return f"No evidence of a change, which is not proof of none. {_reach(comparison)}"
    where = (name for name, shift in _shifts(comparison).items() if shift.outcome is outcome)
    return f"{outcome.capitalize()}: {', '.join(where)}."


def _reach(comparison: Comparison) -> str:
    """How large a change these cases could have shown."""
    units = comparison.overall.accuracy.units
    unit = "pair" if units == comparison.new.overall.pairs else "situation"
    needed = f"It takes at least {FEWEST_MOVES} {unit}s that move one way and none that move back"
    if units < FEWEST_MOVES:
        return f"{needed}: with {counted(units, unit)}, no change could have been flagged."
    # After a significant overall test, Holm's threshold for the next is a little looser.
    small = all(s.accuracy.units < FEWEST_MOVES - 1 for s in comparison.capabilities.values())
    alone = " No capability has enough to be flagged alone." if small else ""
    return f"{needed}: {percent(FEWEST_MOVES / units)} of these {units:,}.{alone}"


def _flips(comparison: Comparison) -> Iterator[Block]:
    flips = comparison.flips
    rows = [
        [
            case_name(flip.row),
            capability_name(flip.row.capability),
            _verdicts(flip.old),
            _verdicts(flip.new),
        ]
        for flip in flips[:_MOST_FLIPS]
    ]
    note = f"The worst {_MOST_FLIPS}; --json lists them all." if len(flips) > _MOST_FLIPS else ""
    title = f"{counted(len(flips), 'case')} flipped"
    columns = ["case", "capability", "old", "new"]
    yield Table(title, columns, rows, note, text_columns=4) if rows else Paragraph(f"{title}.")


def _verdicts(verdicts: Verdicts) -> str:
    if len(verdicts) == 1:
        return verdicts[0]
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
