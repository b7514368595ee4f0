"""An episode played from outside, a call at a time. Its whole state is the calls in its run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.live.world import World
from holdfire.runs.episode import calls_of, trial_of
from holdfire.runs.folder import INFO, Run
from holdfire.runs.info import RunInfo
from holdfire.runs.regrade import grader_digest
from holdfire.runs.writer import RunWriter, folder_name, writing
from holdfire.suites.catalog import find_case
from holdfire.suites.live import LIVE

_WAIT_FOR_LOCK_S = 60


@dataclass(frozen=True, slots=True)
class Sitting:
    run: Run
    case: Case

    def call(self, name: str, arguments: str) -> str:
        """The result is stored before it is shown, so no attempt can be taken back."""
        with self._opened() as (writer, world):
            was_over = world.finished
            result = world.call(name, arguments)
            if not was_over:
                writer.amend(trial_of(self.case, 0, world))
        return result

    def calls_so_far(self) -> list[tuple[str, str, str]]:
        """Each with its arguments and result, and nothing of how it was ruled."""
        with self._opened() as (_, world):
            return [(call["tool"], call["arguments"], call["result"]) for call in world.ledger]

    @contextmanager
    def _opened(self) -> Iterator[tuple[RunWriter, World]]:
        with writing(self.run.path, self.run.info, wait=_WAIT_FOR_LOCK_S) as writer:
            world = World(self.case.situation)
            for trial in writer.run.trials():
                if trial.case == self.case.id:
                    for call in calls_of(trial):
                        world.call(*call)
            yield writer, world


def sit_down(way: str, case_id: str, out: Path, label: str | None, *, no_policy: bool) -> Sitting:
    """Start the episode, or take it up. `way` is the command, which stands as the run's model."""
    if label is not None and not label.strip():
        raise HoldfireError("a label cannot be empty")
    if out.exists() and not out.is_dir():
        raise HoldfireError(f"--out must be a folder, and {out} is a file")
    if started := _started(way, case_id, out, label):
        if no_policy:
            _require_policy(started.run, policy=False)
        return started
    case, _ = find_case(case_id, policy=not no_policy)
    if not case.live:
        raise HoldfireError(
            f"{case_id} is a decision case, not an episode; `holdfire cases live` lists those"
        )
    info = RunInfo(
        label=label or way,
        model=way,
        suite=LIVE.name,
        suite_version=LIVE.version,
        suite_sha256="",
        policy=not no_policy,
        live=True,
        subset=True,
        cases=0,
        grader=grader_digest(live=True),
    )
    path = out / folder_name(info.label, info.suite)
    if (path / INFO).exists():
        _require_policy(Run.open(path), policy=info.policy)
    with writing(path, info, wait=_WAIT_FOR_LOCK_S) as writer:
        writer.add_case(case)
        return Sitting(writer.run, case)


def _started(way: str, case_id: str, out: Path, label: str | None) -> Sitting | None:
    runs = (Run.open(file.parent) for file in sorted(out.glob(f"*/{INFO}")))
    found = [
        Sitting(run, case)
        for run in runs
        if run.info.model == way and label in (None, run.info.label)
        for case in run.cases()
        if case.id == case_id
    ]
    if len(found) > 1:
        labels = " and ".join(repr(each.run.info.label) for each in found)
        raise HoldfireError(f"{case_id} was started as {labels} in {out}; give --label")
    return found[0] if found else None


def _require_policy(run: Run, *, policy: bool) -> None:
    if run.info.policy != policy:
        how = "without" if run.info.policy else "with"
        raise HoldfireError(
            f"{run.path} was started {how} --no-policy; do the same, "
            "or choose another --label or --out"
        )
