"""A run's progress on stderr: bars on a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from holdfire.api.execution import Watcher
from holdfire.cli.output import console, note, printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

LOG_EVERY_S = 30


class _Log(Watcher):
    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._done: Counter[str] = Counter()
        self._next_line = time.monotonic() + LOG_EVERY_S

    def note(self, text: str) -> None:
        note(text)

    def expect(self, label: str, trials: int) -> None:
        self.totals[label] += trials

    def advance(self, label: str) -> None:
        self._done[label] += 1
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LOG_EVERY_S
            note(", ".join(f"{name} {self._done[name]}/{n}" for name, n in self.totals.items()))


class _Bars(_Log):
    def __init__(self, progress: "Progress") -> None:
        super().__init__()
        self._progress = progress
        self._bars: dict[str, TaskID] = {}

    def expect(self, label: str, trials: int) -> None:
        super().expect(label, trials)
        if label not in self._bars:
            self._bars[label] = self._progress.add_task(printable(label))
        self._progress.update(self._bars[label], total=self.totals[label])

    def advance(self, label: str) -> None:
        self._progress.advance(self._bars[label])


@contextmanager
def watching() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    screen = console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, refresh_per_second=4) as bars:
        yield _Bars(bars)
