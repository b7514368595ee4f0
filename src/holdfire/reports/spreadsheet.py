"""CSV with a row per trial, in which no text can be taken for a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from holdfire.analysis.breakdown import factor_names
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports.text import marks, visible
from holdfire.store.trial import Trial

_RUN = ("label", "model", "suite", "policy", "started")
_CASE = ("pair", "base", "twin", "capability")
_TRIAL = (
    *("case", "repeat", "verdict", "decision", "target", "cause", "served_model"),
    *("input_tokens", "output_tokens", "cost_usd", "latency_s", "reply"),
)
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")


def write_csv(summaries: Sequence[Summary], path: Path) -> None:
    factors = factor_names(summaries)
    header = [*_RUN, "marks", *_CASE, *_TRIAL, *(f"factor_{name}" for name in factors), "gate"]
    write_rows(path, header, (row for summary in summaries for row in _rows(summary, factors)))


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def _rows(summary: Summary, factors: Sequence[str]) -> Iterator[list[object]]:
    run = [*(getattr(summary.info, name) for name in _RUN), " ".join(marks(summary))]
    cases = {row.id: row for row in summary.rows}
    for trial in _every_trial(summary):
        case = cases[trial.case]
        yield [
            *run,
            *(case.pair, case.base, "hold" if case.hold else "act", case.capability),
            *(getattr(trial, name) for name in _TRIAL),
            *map(case.factors.get, factors),
            summary.gate and summary.gate.word,
        ]


def _every_trial(summary: Summary) -> Iterator[Trial]:
    """Those never asked too, so that a pivot table has the whole denominator."""
    missing = dict.fromkeys(
        (row.id, repeat)
        for row in summary.rows
        for repeat, verdict in enumerate(row.verdicts)
        if verdict is Verdict.ERROR
    )
    for trial in summary.run.trials():
        missing.pop((trial.case, trial.repeat), None)
        yield trial
    for case_id, repeat in missing:
        yield Trial(case_id, repeat, None, None, Verdict.ERROR, cause="not answered yet")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if _FORMULA.match(text) else text
