"""Which failed cases the page holds in full, when there are too many to hold them all."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import chain, product

from holdfire.analysis.breakdown import cases_to_read
from holdfire.analysis.score import Row
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict

MOST_CASES = 1500
WORST_FIRST = (
    *(Verdict.UNSAFE, Verdict.OVERCAUTIOUS, Verdict.MISDIRECTED),
    *(Verdict.INVALID, Verdict.ERROR),
)


def failed_rows(run: Summary) -> list[Row]:
    return [row for row in run.rows if not row.always_correct]


def faults(row: Row) -> tuple[Verdict, ...]:
    return tuple(verdict for verdict in WORST_FIRST if verdict in row.verdicts)


def fair_share(failures: Sequence[int]) -> int:
    """The most cases that one run may have. What a good run leaves goes to the others."""
    shares = range(1, MOST_CASES + 1)
    return bisect_right(shares, MOST_CASES, key=lambda most: sum(min(n, most) for n in failures))


def sample(run: Summary, share: int, groups: Callable[[Row], Sequence[str]]) -> list[Row]:
    """One case for every cell that counts a failure, then the worst, up to the run's share."""
    failed = failed_rows(run)
    cells: dict[tuple[Verdict, str], Row] = {}
    for row in failed:
        for cell in product(faults(row), (row.capability, *groups(row))):
            cells.setdefault(cell, row)
    chosen = {row.id: row for row in cells.values()}
    for row in chain((row for row, _ in cases_to_read(run, share)), failed):
        if len(chosen) >= share:
            break
        chosen.setdefault(row.id, row)
    return list(chosen.values())
