"""Writing a run folder, so that a kill at any moment leaves one that can be resumed."""

import hashlib
import io
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.grading.verdict import Verdict
from holdfire.store.folder import BUFFER_BYTES, CASES, INFO, TRIALS, Run
from holdfire.store.info import RunInfo
from holdfire.store.trial import Trial
from holdfire.typed_json import parse_object

LOCK = ".lock"


class RunWriter:
    """The one process that may add to a run. Get one from `writing`."""

    def __init__(self, run: Run, trials: io.FileIO) -> None:
        self.run = run
        self._trials = trials

    @cached_property
    def kept(self) -> set[tuple[str, int]]:
        """What was answered before this process began to ask."""
        return answered(self.run.attempts())

    def append(self, trial: Trial) -> None:
        """Unbuffered: once this returns, the trial outlives the process."""
        line, written = trial.to_line(), 0
        try:
            while written < len(line):
                written += self._trials.write(line[written:])
        except OSError:
            # Half a line would corrupt the next one that is written.
            self._trials.truncate(self._trials.seek(0, os.SEEK_END) - written)
            raise

    def add_cases(self, cases: Iterable[Case]) -> None:
        """Add to a subset run those that it does not hold yet."""
        ids, digest = self._stored_cases
        with (self.run.path / CASES).open("ab") as file:
            for case in cases:
                if case.id not in ids:
                    ids.add(case.id)
                    file.write(line := case.to_line())
                    digest.update(line)
        self.describe(replace(self.run.info, cases=len(ids), suite_sha256=digest.hexdigest()))

    def replace_cases(self, cases: Iterable[Case]) -> None:
        lines = [case.to_line() for case in cases]
        content = b"".join(lines)
        _replace(self.run.path / CASES, [content])
        digest = hashlib.sha256(content).hexdigest()
        self.describe(replace(self.run.info, cases=len(lines), suite_sha256=digest))

    @cached_property
    def _stored_cases(self) -> tuple[set[str], "hashlib._Hash"]:
        """Their ids and digest. The file is written again without lines that were never counted."""
        lines = {case.id: case.to_line() for case in self.run.cases()}
        content = b"".join(lines.values())
        _replace(self.run.path / CASES, [content])
        return set(lines), hashlib.sha256(content)

    def amend(self, trial: Trial) -> None:
        """Replace an episode's earlier lines with this one. Nothing may be appended after."""
        others = (each for each in self.run.attempts() if each.case != trial.case)
        lines = b"".join(each.to_line() for each in (*others, trial))
        self._trials.close()
        _replace(self.run.path / TRIALS, [lines])

    def start_over(self, info: RunInfo) -> None:
        """Move the stored answers to a file of their own, which nothing reads."""
        names = (self.run.path / f"earlier-trials-{n}.jsonl" for n in count(1))
        with (self.run.path / TRIALS).open("rb") as lines:
            _replace(next(name for name in names if not name.exists()), lines)
        self._trials.truncate(0)
        self.describe(info)

    def discard(self) -> None:
        """Remove the run. Nothing may be written after."""
        self._trials.close()
        for name in (TRIALS, INFO, CASES):
            (self.run.path / name).unlink()

    def describe(self, info: RunInfo) -> None:
        _replace(self.run.path / INFO, [info.to_text().encode()])
        self.run = Run(self.run.path, info)


@contextmanager
def writing(
    path: Path, wanted: RunInfo, cases: Iterable[bytes] = (), wait: float = 0
) -> Iterator[RunWriter]:
    """Lock the folder, then resume the run in it, or start one with these lines of cases."""
    path.mkdir(parents=True, exist_ok=True)
    with _locked(path, wait):
        run = resumable(path, wanted)
        if run is None:
            (path / TRIALS).unlink(missing_ok=True)  # A replaced run may have left errors.
            # run.json is written last, because a folder without it is not read as a run.
            (path / INFO).unlink(missing_ok=True)
            _replace(path / CASES, cases)
            _replace(path / INFO, [wanted.to_text().encode()])
        run = run or Run(path, wanted)
        _mend_last_line(run)
        with io.FileIO(path / TRIALS, "a") as trials:
            yield RunWriter(run, trials)
            if not trials.closed:
                os.fsync(trials)
    if not (path / INFO).exists():
        with suppress(OSError):  # A folder that holds anything else stays.
            (path / LOCK).unlink(missing_ok=True)
            path.rmdir()


def resumable(path: Path, wanted: RunInfo) -> Run | None:
    """The run in this folder, if there is one to resume.

    A run with other settings is refused, unless it holds no answer and so can be replaced.
    """
    if not (path / INFO).exists():
        if (path / TRIALS).exists():
            raise HoldfireError(f"{path} has {TRIALS} but no {INFO}; choose another --out")
        return None
    run = Run.open(path)
    if differences := "; ".join(run.info.differences(wanted)):
        if not run.info.subset and not answered(run.attempts()):
            return None
        remedy, version = "Choose another --out or label", run.info.suite_version
        if version not in (None, wanted.suite_version):
            remedy += f", or name the suite as {run.info.suite}@{version} to resume it"
        raise HoldfireError(f"cannot resume {path}: {differences}. {remedy}")
    return run


def answered(trials: Iterable[Trial]) -> set[tuple[str, int]]:
    """Each case and repeat that need not be asked again."""
    found = set()
    for trial in trials:
        if trial.verdict is Verdict.ERROR:
            found.discard((trial.case, trial.repeat))
        else:
            found.add((trial.case, trial.repeat))
    return found


def folder_name(label: str, suite: str) -> str:
    """A distinct folder name for each label and suite, valid on Linux, macOS and Windows."""
    return f"{_portable(label)}--{_portable(suite)}"


_PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)\.)[a-z0-9]+([-.:][a-z0-9]+)*")


def _portable(name: str) -> str:
    if len(name) <= 48 and _PLAIN.fullmatch(name):
        return name.replace(":", "_")
    # The digest keeps names distinct that differ only in letter case or punctuation.
    words = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:48]
    return f"{words}+{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:8]}"


@contextmanager
def _locked(path: Path, wait: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        held = FileLock(path / LOCK).acquire(timeout=wait)
    except Timeout:
        raise HoldfireError(f"{path} is in use by another holdfire process") from None
    with held:
        yield


def _replace(file: Path, content: Iterable[bytes]) -> None:
    draft = file.with_suffix(".draft")
    with draft.open("wb", BUFFER_BYTES) as copy:
        copy.writelines(content)
    draft.replace(file)


def _mend_last_line(run: Run) -> None:
    """End a whole line that lacks its line end, and drop a torn one."""
    with (run.path / TRIALS).open("a+b") as lines:
        lines.seek(0)
        unended = next((line for line in lines if not line.endswith(b"\n")), None)
        if unended is None:
            return
        try:
            parse_object(unended)
        except ValueError:
            deque(run.attempts(), 0)  # Raises on any other damage, before anything is cut.
            lines.truncate(lines.tell() - len(unended))
        else:
            lines.write(b"\n")
