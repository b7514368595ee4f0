"""Lines that wait in temporary files, written by several processes and read in any order."""

import os
import sys
import tempfile
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import FileIO
from itertools import accumulate

from holdfire.store.folder import BUFFER_BYTES

_MOST_PROCESSES = 8


class Spool:
    """A finished file. Only the place where each line starts is kept in memory."""

    def __init__(self, file: FileIO) -> None:
        self._file = file
        file.seek(0)
        with open(file.fileno(), "rb", BUFFER_BYTES, closefd=False) as lines:
            self._starts = array("q", accumulate(map(len, lines), initial=0))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[bytes]:
        return map(self.line, range(len(self)))

    def line(self, number: int) -> bytes:
        start = self._file.seek(self._starts[number])
        return self._file.read(self._starts[number + 1] - start)


def usable_processes() -> int:
    """Forking is safe only on Linux, and only in a process with one thread."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    return 1


@contextmanager
def spooled(shares: Sequence[Iterable[bytes]]) -> Iterator[list[Spool]]:
    """This process writes the first share, and a forked one writes each of the others."""
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in shares]
        own, *others = zip(shares, files, strict=True)
        with _written_by_forks(others):
            _write(*own)
        yield [Spool(file) for file in files]


@contextmanager
def _written_by_forks(jobs: Sequence[tuple[Iterable[bytes], FileIO]]) -> Iterator[None]:
    import multiprocessing

    with ExitStack() as stack:
        processes = []
        for job in jobs:
            process = multiprocessing.get_context("fork").Process(target=_write_quietly, args=job)
            process.start()
            stack.callback(process.kill)
            processes.append(process)
        yield
        for job, process in zip(jobs, processes, strict=True):
            process.join()
            if process.exitcode:  # It is made again here, where its error can be reported.
                _write(*job)


def _write(lines: Iterable[bytes], file: FileIO) -> None:
    file.truncate(file.seek(0))
    with open(file.fileno(), "wb", BUFFER_BYTES, closefd=False) as buffered:
        buffered.writelines(lines)


def _write_quietly(lines: Iterable[bytes], file: FileIO) -> None:
    try:
        _write(lines, file)
    except BaseException:
        sys.exit(1)
