"""Which failed cases and tries the page holds in full, when it cannot hold them all."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain, product

from holdfire.analysis.breakdown import cases_to_read
from holdfire.analysis.score import MISTAKES, Row
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports.html.gates import reasons
from holdfire.reports.html.texts import even_quota

MOST_CASES = 1500
_FEWEST_TRIES, _MOST_TRIES = 5, 50
WORST_FIRST = (*MISTAKES, Verdict.CORRECT, Verdict.ERROR)


def failed_rows(run: Summary) -> list[Row]:
    """Also those that failed only in a gate's further tries."""
    return [row for row in run.rows if mistakes(row.tries)]


def mistakes(verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
    return tuple(verdict for verdict in MISTAKES if verdict in verdicts)


def quotas(runs: Collection[Summary]) -> dict[Summary, int]:
    """How many cases each run may have. Baselines get only the room that models leave."""
    given: dict[Summary, int] = {}
    for scripted in (False, True):
        wanted = {run: len(failed_rows(run)) for run in runs if run.info.scripted == scripted}
        most = even_quota(wanted.values(), room=MOST_CASES - sum(given.values()))
        given |= {run: min(failed, most) for run, failed in wanted.items()}
    return given


def sample(run: Summary, quota: int, groups: Callable[[Row], Sequence[str]]) -> list[Row]:
    """A case for every link that leads to one, then the worst, up to the run's quota."""
    failed = failed_rows(run)
    named = {case.id for reason in reasons(run) for case in reason.named}
    cells: dict[tuple[Verdict, str], Row] = {}
    for row in failed:
        for cell in product(mistakes(row.verdicts), (row.capability, *groups(row))):
            cells.setdefault(cell, row)
    chosen = {row.id: row for row in chain((r for r in failed if r.id in named), cells.values())}
    for row in chain((row for row, _ in cases_to_read(run, quota)), failed):
        if len(chosen) >= quota:
            break
        chosen.setdefault(row.id, row)
    return list(chosen.values())


def tries_each(cases: int) -> int:
    """How many tries of each case a page of so many cases has room for."""
    return min(_FEWEST_TRIES * MOST_CASES // max(cases, 1), _MOST_TRIES)


def tries_to_show(verdicts: Sequence[Verdict], most: int) -> list[int]:
    """The first of each verdict, and then the others, both with the worst first."""

    def interest(repeat: int) -> tuple[bool, int]:
        return verdicts.index(verdicts[repeat]) < repeat, WORST_FIRST.index(verdicts[repeat])

    return sorted(range(len(verdicts)), key=interest)[:most]
