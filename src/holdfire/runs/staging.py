"""A suite made once and kept on disk, for every model in a command to share."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from holdfire.cases.case import Case
from holdfire.runs.spool import spooled, usable_processes
from holdfire.suites.ordering import GeneratedCases, id_order
from holdfire.suites.suite import Suite

PAIRS_PER_PROCESS = 500
"""With fewer, starting a process costs more than it saves."""


@dataclass(frozen=True)
class Staged:
    suite: Suite
    lines: Callable[[], Iterator[bytes]]
    count: int

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line)
        return digest.hexdigest()

    def ids(self) -> Iterator[str]:
        return (case.id for case in self._cases())

    @cached_property
    def characters(self) -> int:
        """In all of its prompts."""
        return sum(len(message["content"]) for case in self._cases() for message in case.messages)

    def _cases(self) -> Iterator[Case]:
        return map(Case.from_line, self.lines())


@contextmanager
def staged(suite: Suite) -> Iterator[Staged]:
    """No request can be sent until the digest is known, so a large suite uses every core."""
    source = suite.cases
    if not isinstance(source, GeneratedCases):
        with spooled([map(Case.to_line, suite)]) as (spool,):
            yield Staged(suite, spool.__iter__, len(spool))
        return
    keys = list(source.pair_keys())
    order = id_order(keys)
    count = max(min(usable_processes(), len(keys) // PAIRS_PER_PROCESS), 1)
    shares = [
        (case.to_line() for key in keys[first::count] for case in source.make(key))
        for first in range(count)
    ]
    with spooled(shares) as spools:

        def lines() -> Iterator[bytes]:
            for number, side in map(divmod, order, repeat(2)):
                place, share = divmod(number, count)
                yield spools[share].line(2 * place + side)

        yield Staged(suite, lines, 2 * len(keys))
