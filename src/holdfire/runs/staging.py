"""A suite made once and kept on disk, for every model in a command to share."""

import hashlib
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import IO

from holdfire.cases.case import Case
from holdfire.store.folder import BUFFER_BYTES
from holdfire.suites.ordering import GeneratedCases, id_order
from holdfire.suites.suite import Suite


@dataclass(frozen=True)
class Staged:
    suite: Suite
    _file: IO[bytes]
    _starts: Sequence[int]
    """Of each line in the file, and of the one that would come next."""
    _order: Sequence[int]

    @property
    def count(self) -> int:
        return len(self._order)

    def lines(self) -> Iterator[bytes]:
        """In the suite's order."""
        for number in self._order:
            start = self._file.seek(self._starts[number])
            yield self._file.read(self._starts[number + 1] - start)

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line)
        return digest.hexdigest()

    def ids(self) -> Iterator[str]:
        return (case.id for case in self)

    @cached_property
    def characters(self) -> int:
        """In all of its prompts."""
        return sum(len(message["content"]) for case in self for message in case.messages)

    def __iter__(self) -> Iterator[Case]:
        return map(Case.from_line, self.lines())


@contextmanager
def staged(suite: Suite) -> Iterator[Staged]:
    """Generated cases are written as they are made, and put in order as they are read."""
    source, order = suite.cases, None
    cases: Iterable[Case] = suite
    if isinstance(source, GeneratedCases):
        pair_keys = list(source.pair_keys())
        cases, order = chain.from_iterable(map(source.make, pair_keys)), id_order(pair_keys)
    # Only writing is buffered, since the next line to be read is seldom the next in the file.
    with tempfile.TemporaryFile(buffering=0) as file:
        with open(file.fileno(), "wb", BUFFER_BYTES, closefd=False) as buffered:
            sizes = (buffered.write(case.to_line()) for case in cases)
            starts = array("q", accumulate(sizes, initial=0))
        yield Staged(suite, file, starts, range(len(starts) - 1) if order is None else order)
