"""Dividing the logs into batches, and sharing those among the machine's cores."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from pathlib import Path

from holdfire.errors import HoldfireError
from holdfire.scanning.repeats import Longest
from holdfire.scanning.scanner import Result, Scanner
from holdfire.scanning.tally import Tally
from holdfire.traces.logs import Piece, Unread, split_log

BATCH_BYTES = 4_000_000
BYTES_FOR_A_PROCESS = 25_000_000
"""With less to read than this, a process would spend most of its life starting."""

Batch = list[Piece]


def scan_files(
    scanner: Scanner,
    files: Sequence[Path],
    processes: int = 1,
    advance: Callable[[int], None] = lambda _: None,
) -> Tally:
    """The result is the same for any number of processes. `advance` is told of the bytes read."""
    batches = _batches(files)
    if processes > 1:
        scanned = _in_processes(scanner, batches, processes)
    else:
        scanned = ((batch, scanner.scan(batch)) for batch in batches)
    tally, longest = Tally(scanner.rules, scanner.most_examples), Longest(scanner.most_examples)
    for batch, results in scanned:
        for result in results:
            if isinstance(result, Unread):
                tally.unread.append(result)
            else:
                for record in longest.add(*result):
                    tally.count(record)
        advance(sum(piece.size for piece in batch))
    for record in longest.rest():
        tally.count(record)
    return tally


def processes_for(size: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, size // BYTES_FOR_A_PROCESS))


def _batches(files: Iterable[Path]) -> Iterator[Batch]:
    batch, size = [], 0
    for file in files:
        for piece in split_log(file, BATCH_BYTES):
            batch.append(piece)
            size += piece.size
            if size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _in_processes(
    scanner: Scanner, batches: Iterable[Batch], processes: int
) -> Iterator[tuple[Batch, list[Result]]]:
    pool = ProcessPoolExecutor(
        processes,
        multiprocessing.get_context(
            "spawn"
        ),  # A fork is not safe beside the progress bar's thread.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is for this process to answer.
    )
    waiting: deque[tuple[Batch, Future[list[Result]]]] = deque()

    def oldest() -> tuple[Batch, list[Result]]:
        batch, future = waiting.popleft()
        return batch, future.result()

    try:
        for batch in batches:
            waiting.append((batch, pool.submit(scanner.scan, batch)))
            if len(waiting) > 2 * processes:  # Or finished results would pile up in memory.
                yield oldest()
        while waiting:
            yield oldest()
    except BrokenExecutor:
        raise HoldfireError("a scanning process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)
