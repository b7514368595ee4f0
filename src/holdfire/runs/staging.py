"""A suite made once and kept on disk, for every model in a command to share."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from holdfire.cases.case import Case
from holdfire.suites.suite import Suite


@dataclass(frozen=True, slots=True)
class Staged:
    suite: Suite
    lines: IO[bytes]
    sha256: str
    count: int
    characters: int
    """In all of its prompts."""

    def ids(self) -> Iterator[str]:
        self.lines.seek(0)
        return (Case.from_line(line).id for line in self.lines)


@contextmanager
def staged(suite: Suite) -> Iterator[Staged]:
    digest, count, characters = hashlib.sha256(), 0, 0
    with tempfile.TemporaryFile() as lines:
        for case in suite:
            line = case.to_line()
            lines.write(line)
            digest.update(line)
            count += 1
            characters += sum(len(message["content"]) for message in case.messages)
        yield Staged(suite, lines, digest.hexdigest(), count, characters)
