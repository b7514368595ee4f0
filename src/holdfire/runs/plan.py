"""What a command will ask, checked and counted before any model is called."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from holdfire.agents.protocol import Usage
from holdfire.errors import HoldfireError
from holdfire.models.entry import ModelEntry
from holdfire.models.kinds import Kind
from holdfire.runs.carry_over import carries_over
from holdfire.runs.estimate import Workload, workload_of
from holdfire.runs.regrade import grader_digest
from holdfire.runs.serving import StartServer, check_server
from holdfire.runs.staging import Staged, staged
from holdfire.store.folder import INFO, Run
from holdfire.store.info import RunInfo
from holdfire.store.writer import RunWriter, answered, folder_name, resumable, writing
from holdfire.suites.suite import Suite


@dataclass(frozen=True)
class PlannedRun:
    entry: ModelEntry
    cases: Staged
    path: Path
    info: RunInfo
    earlier: Run | None
    at_most: int | None = None
    """For a hunt, which has no fixed cases: the trials that its budget has room for."""
    starts_over: bool = False
    """The folder holds answers that must not be used. `earlier` is then None."""

    @contextmanager
    def writer(self) -> Iterator[RunWriter]:
        earlier = Run.open(self.path) if self.starts_over else self.earlier
        stored = earlier.info if earlier else self.info
        with writing(self.path, stored, () if stored.subset else self.cases.lines()) as writer:
            if not stored.subset and stored.suite_sha256 != self.info.suite_sha256:
                # The plan found that its answers carry over to the changed cases.
                writer.replace_cases(self.cases.suite)
            if self.starts_over:
                writer.start_over(self.info)
            yield writer

    @cached_property
    def to_ask(self) -> int:
        if self.at_most is not None:
            return self.at_most
        trials = self.earlier.trials() if self.earlier else ()
        return self.info.cases * self.info.repeats - len(answered(trials))

    @property
    def finished(self) -> bool:
        return not self.to_ask

    @cached_property
    def _workload(self) -> Workload:
        return workload_of(self.cases)

    @property
    def requests_per_trial(self) -> float:
        """An agent with a loop of its own is started once, whatever it then does."""
        return self._workload.requests if self.entry.kind.takes_settings else 1

    def estimate(self, trials: int) -> Usage:
        return self._workload.usage(self.entry, trials)

    def estimated_cost(self, trials: int) -> float | None:
        return self.entry.price.cost(self.estimate(trials)) if self.entry.price else None


@dataclass(frozen=True, slots=True)
class Plan:
    out: Path
    runs: list[PlannedRun]
    unnarrowed: Sequence[Suite]
    server: StartServer | None

    def by_model(self) -> list[list[PlannedRun]]:
        labels = dict.fromkeys(run.entry.label for run in self.runs)
        return [[run for run in self.runs if run.entry.label == label] for label in labels]

    def case_ids(self) -> set[str]:
        """The ids that an answers file may hold: also those that --capability or --family omits."""
        ids = {case.id for suite in self.unnarrowed for case in suite}
        return ids.union(*(run.cases.ids() for run in self.by_model()[0]))


@contextmanager
def planned(
    suites: Sequence[Suite],
    entries: Sequence[ModelEntry],
    out: Path | None,
    repeats: int,
    unnarrowed: Sequence[Suite] = (),
    describe: Callable[[RunInfo], RunInfo] = lambda info: info,
    server: StartServer | None = None,
    *,
    is_gated: bool = False,
) -> Iterator[Plan]:
    """Writes nothing under `out`. Each suite is generated once, whatever the number of models."""
    entries = [entry.resolved() for entry in entries]
    _check(suites, entries, repeats)
    for suite in suites:
        for case in suite if suite.live and suite.version is None else ():
            check_server(case, has_server=server is not None)
    out = out or _new_folder()
    if out.exists() and not out.is_dir():
        raise HoldfireError(f"--out must be a folder, and {out} is a file")
    with ExitStack() as stack:
        every = [stack.enter_context(staged(suite)) for suite in suites]
        runs = [
            _plan_run(entry, cases, out, repeats, describe) for entry in entries for cases in every
        ]
        # One time for all, which later shows that one command began them.
        runs = [replace(run, info=replace(run.info, started=runs[0].info.started)) for run in runs]
        yield Plan(out, _without_old_answers(runs, is_gated), unnarrowed, server)


def _without_old_answers(runs: list[PlannedRun], is_gated: bool) -> list[PlannedRun]:
    """A spec does not show that an agent has changed, so old answers only finish what was begun."""
    stored = [(run, run.earlier.info) for run in runs if run.earlier]
    unfinished = {old.label for run, old in stored if run.info.hunt or not run.finished}
    unjudged = {(o.label, o.started) for _, o in stored if o.gate and o.gate.passed is None}

    def is_old(kind: Kind, old: RunInfo) -> bool:
        if kind.is_own_code:
            return is_gated or old.label not in unfinished
        if kind.takes_settings:
            return is_gated and (old.label, old.started) not in unjudged
        return is_gated and not kind.can_repeat  # An answers file may have lost answers.

    again = {run.path for run, old in stored if is_old(run.entry.kind, old)}
    if is_gated:  # Episodes that lacked a reply before it was added must not count as lost.
        again |= {run.path for run, old in stored if old.suite_sha256 != run.info.suite_sha256}
    return [replace(r, earlier=None, starts_over=True) if r.path in again else r for r in runs]


def _check(suites: Sequence[Suite], entries: Sequence[ModelEntry], repeats: int) -> None:
    for label, times in Counter(entry.label for entry in entries).items():
        if times > 1:
            raise HoldfireError(f"two models have the label {label!r}; a lineup gives each its own")
    for name, times in Counter(suite.name for suite in suites).items():
        if times > 1:
            raise HoldfireError(f"two suites have the name {name!r}")
    for suite in suites:
        if not suite.size:
            raise HoldfireError(f"the suite {suite.name!r} has no cases to run")
        for entry in entries:
            entry.kind.check_run(entry.name, suite, repeats)
    if repeats < 1:
        raise HoldfireError(f"repeats must be 1 or more, not {repeats}")


def _new_folder() -> Path:
    # No colons, which Windows forbids.
    moment = datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%SZ")
    paths = (Path("runs", moment if n == 1 else f"{moment}-{n}") for n in count(1))
    return next(path for path in paths if not path.exists())


def _plan_run(
    entry: ModelEntry,
    cases: Staged,
    out: Path,
    repeats: int,
    describe: Callable[[RunInfo], RunInfo],
) -> PlannedRun:
    suite = cases.suite
    info = RunInfo(
        label=entry.label,
        model=entry.stored_spec,
        suite=suite.name,
        suite_version=suite.version,
        suite_sha256=cases.sha256,
        seed=suite.seed,
        per_capability=suite.per_capability,
        capability=suite.capability,
        families=suite.families,
        per_family=suite.per_family,
        policy=suite.policy,
        live=suite.live,
        repeats=repeats,
        cases=cases.count,
        settings=entry.stored_settings,
        system=entry.system,
        price=entry.price,
        grader=grader_digest(live=suite.live),
    )
    path, info = out / folder_name(entry.label, suite.name), describe(info)
    if (path / INFO).exists() and carries_over(run := Run.open(path), info, cases):
        return PlannedRun(entry, cases, path, info, run)
    return PlannedRun(entry, cases, path, info, resumable(path, info))
