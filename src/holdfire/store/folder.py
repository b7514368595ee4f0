"""Reading a run folder: `run.json`, `cases.jsonl` and `trials.jsonl`."""

import hashlib
import os
import sys
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.store.info import RunInfo
from holdfire.store.trial import Trial
from holdfire.typed_json import NotJson, parse_object, typed

INFO, CASES, TRIALS = "run.json", "cases.jsonl", "trials.jsonl"
BUFFER_BYTES = 2**17
"""A case's line is longer than the usual buffer, so each would take several system calls."""
_BYTES_IN_MEMORY = 4_000_000
"""A larger file of trials is read twice, so that memory does not grow with it."""
_Line = TypeVar("_Line")


class Outline(NamedTuple):
    """A case without its text."""

    id: str
    pair: str
    base: str
    hold: bool
    capability: str
    factors: Mapping[str, str]
    said_in: str | None


class _Outlines(dict[str, Outline]):
    """By id. Equal names and factors are shared, to save memory."""

    def __init__(self) -> None:
        self._factors: dict[tuple[tuple[str, str], ...], Mapping[str, str]] = {}

    def add(self, case: Case) -> None:
        self[case.id] = Outline(
            id=case.id,
            pair=sys.intern(case.pair),
            base=sys.intern(case.base),
            hold=case.twin == "hold",
            capability=sys.intern(case.capability),
            factors=self._factors.setdefault(tuple(case.factors.items()), dict(case.factors)),
            said_in=case.said_in,
        )


@dataclass(frozen=True, slots=True)
class Run:
    """One model's run on one suite. Cases and trials are streamed from the folder."""

    path: Path
    info: RunInfo
    _seen: _Outlines = field(default_factory=_Outlines, init=False, repr=False, compare=False)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        file = Path(path) / INFO
        try:
            run = cls(Path(path), RunInfo.from_json(parse_object(file.read_bytes())))
        except OSError as error:
            raise HoldfireError(f"cannot read {file}: {error.strerror}") from None
        except ValueError as error:
            raise HoldfireError(f"cannot read {file}: {error}") from None
        run._check_cases()
        return run

    def _check_cases(self) -> None:
        """Refuse cases other than those of the digest, whatever line ends the file has now."""
        digest, count = hashlib.sha256(), 0
        for line in self._case_lines(lambda line: line.removeprefix(BOM_UTF8).strip() + b"\n"):
            digest.update(line)
            count += 1
        if count and digest.hexdigest() != self.info.suite_sha256:
            # The same cases may be spelled another way. Parsing also names a damaged line.
            digest = hashlib.sha256()
            for case in self.cases():
                digest.update(case.to_line())
        if count != self.info.cases:
            problem = f"it holds {count} cases, but 'cases' in {INFO} is {self.info.cases}"
        elif count and digest.hexdigest() != self.info.suite_sha256:
            problem = f"its cases do not have the digest in the field 'suite_sha256' of {INFO}"
        else:
            return
        raise HoldfireError(
            f"{self.path / CASES} has changed since the run: {problem}. Restore it from version "
            "control, or print the same suite again with `holdfire cases`"
        )

    def _case_lines(self, parse: Callable[[bytes], _Line]) -> Iterator[_Line]:
        # A case is added to a subset before run.json counts it, and is ignored until then.
        limit = self.info.cases if self.info.subset else None
        return islice(_read_lines(self.path / CASES, parse), limit)

    def cases(self) -> Iterator[Case]:
        for case in self._case_lines(Case.from_line):
            if case.id not in self._seen:
                self._seen.add(case)
            yield case

    def outlines(self) -> Mapping[str, Outline]:
        """By id, in the order of the cases. These are not read again if they have all been read."""
        if len(self._seen) < self.info.cases:
            deque(self.cases(), 0)
        return self._seen

    @contextmanager
    def case_finder(self) -> Iterator[Callable[[str], Case]]:
        """A look-up by id that keeps only each case's place in the file in memory."""
        with (self.path / CASES).open("rb") as lines:
            starts = (lines.tell() - len(line) for line in lines if not line.isspace())
            places = {case.id: start for case, start in zip(self.cases(), starts, strict=False)}

            def find(case_id: str) -> Case:
                if case_id not in places:
                    raise HoldfireError(f"{self.path / CASES} has no case {case_id!r}")
                lines.seek(places[case_id])
                return Case.from_line(lines.readline())

            yield find

    def attempts(self) -> Iterator[Trial]:
        """Every stored trial, including the confirmations and those that a later line replaced."""
        if (self.path / TRIALS).exists():
            yield from _read_lines(self.path / TRIALS, self._trial)

    def _trial(self, line: bytes) -> Trial:
        trial = typed(Trial, parse_object(line))
        if trial.case not in self._seen and trial.case not in self.outlines():
            raise ValueError(f"the field 'case' is {trial.case[:200]!r}, which is not in {CASES}")
        if trial.confirmation != (trial.repeat >= self.info.repeats):
            raise ValueError(
                f"the field 'repeat' is {trial.repeat} and 'confirmation' is "
                f"{trial.confirmation}, but {INFO} sets 'repeats' to {self.info.repeats}"
            )
        return trial

    def trials(self) -> Iterator[Trial]:
        """The trials that make the score: the last line for each case and repeat."""
        return (trial for trial in self.latest() if not trial.confirmation)

    def latest(self) -> Iterator[Trial]:
        """The trials, and the further ones that a gate asked for."""
        file, read = self.path / TRIALS, self.attempts
        if file.exists() and file.stat().st_size <= _BYTES_IN_MEMORY:
            read = list(read()).__iter__
        last = {(trial.case, trial.repeat): number for number, trial in enumerate(read())}
        counted = set(last.values())
        del last
        return (trial for number, trial in enumerate(read()) if number in counted)


def find_runs(folders: Iterable[str | os.PathLike[str]], *, hunts: bool = False) -> list[Run]:
    """Every run in or under the folders, once each. A folder that holds none is an error.

    The runs of a hunt have no score, so they are left out unless `hunts` is set.
    """
    found: dict[Path, Run] = {}
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise HoldfireError(f"{folder} is not a folder")
        files = sorted(folder.rglob(INFO))
        if not files:
            raise HoldfireError(f"no run in {folder}: there is no {INFO} in or under it")
        runs = [run for file in files if not (run := Run.open(file.parent)).info.hunt or hunts]
        if not runs:
            raise HoldfireError(
                f"{folder} holds only a hunt, whose cases were chosen to be failed, so it has no "
                "score; repeat the hunt's command to see what it found"
            )
        for run in runs:
            found.setdefault(run.path.resolve(), run)
    return list(found.values())


def load_run(folder: str | os.PathLike[str]) -> Run:
    """The one run in or under a folder."""
    first, *others = find_runs([folder])
    if others:
        raise HoldfireError(f"{folder} holds {len(others) + 1} runs: name one, like {first.path}")
    return first


def _read_lines(file: Path, parse: Callable[[bytes], _Line]) -> Iterator[_Line]:
    try:
        lines = file.open("rb", BUFFER_BYTES)
    except OSError as error:
        raise HoldfireError(f"cannot read {file}: {error.strerror}") from None
    with lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                yield parse(line)
            except ValueError as error:
                if b"}\r{" in line:
                    raise HoldfireError(f"{file} ends its lines with CR; use LF or CRLF") from None
                # A last line that a kill or a full disk cut short was never counted.
                if line.endswith(b"\n") or not isinstance(error, NotJson):
                    raise HoldfireError(f"{file}, line {number} is damaged: {error}") from None
