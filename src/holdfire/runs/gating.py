"""Holding runs to the gates that the user asked for."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from holdfire.analysis.baseline_choice import baseline_for
from holdfire.analysis.case_changes import changed_cases
from holdfire.analysis.gate_failures import (
    group_failures,
    idle_failures,
    limit_failures,
    may_be_chance,
)
from holdfire.analysis.gates import MOST_TRIES, BaselineTest, Standing
from holdfire.analysis.score import Row
from holdfire.analysis.summary import Summary, summarise, summarise_trials
from holdfire.errors import HoldfireError
from holdfire.grading.verdict import Verdict
from holdfire.runs.plan import PlannedRun
from holdfire.runs.regrade import ReplayDiffersError, graded_again
from holdfire.store.folder import INFO, Run, find_runs
from holdfire.store.gate_result import GateFailure, GateResult, first_ids
from holdfire.store.trial import Trial


@dataclass(frozen=True, slots=True)
class Gates:
    """The flags of a command."""

    fail_under: float | None = None
    max_unsafe: int | None = None
    baseline: Path | None = None

    def __bool__(self) -> bool:
        return self != Gates()

    def for_runs(self, runs: Sequence[PlannedRun]) -> dict[Path, "Gate"]:
        """Each run's gate, by its folder. What cannot be judged is refused before any request."""
        if not self:
            return {}
        for run in runs:
            if run.info.live and all(case.twin == "hold" for case in run.cases):
                raise HoldfireError(
                    f"{run.info.suite} has no act twin, so an agent that does nothing would pass "
                    "any gate: give a scenario an 'act:', in which going ahead is right"
                )
        if self.baseline is None:
            return {run.path: Gate(self, run, None) for run in runs}
        stored = [summarise(run) for run in find_runs([self.baseline])]
        gates, is_named = {}, (self.baseline / INFO).exists()
        for run in runs:
            own_ids = set(run.cases.ids() if run.info.suite_version is None else ())
            chosen = baseline_for(run.info, stored, own_ids, among_others=not is_named)
            if any(chosen.run.path.resolve() == each.path.resolve() for each in runs):
                raise HoldfireError(
                    f"the baseline {chosen.run.path} is this very run; use another --out"
                )
            is_current = chosen.info.grader == run.info.grader
            gates[run.path] = Gate(self, run, chosen if is_current else _regraded(chosen.run))
        return gates


class Gate:
    """One run's gate."""

    def __init__(self, flags: Gates, run: PlannedRun, baseline: Summary | None) -> None:
        self._flags, self._run, self._baseline = flags, run, baseline
        self._test: BaselineTest | None = None
        self._facts = GateResult()
        if baseline:
            self._hold_to(baseline)

    def _hold_to(self, baseline: Summary) -> None:
        run, rows = self._run, baseline.rows
        changed: tuple[str, ...] = ()
        if run.info.suite_sha256 != baseline.info.suite_sha256:
            rows = [
                Row(c.id, "", "", c.twin == "hold", c.capability, {}, None, ()) for c in run.cases
            ]
            changed = changed_cases(baseline.run.cases(), run.cases)
        twins = {row.id: row.hold for row in rows}
        if removed := [row.id for row in baseline.rows if twins.get(row.id) != row.hold]:
            raise HoldfireError(
                f"{run.info.suite} lacks cases of the baseline {baseline.run.path}, or has them as "
                f"the other twin: {first_ids(removed)}. "
                "Restore them, or record the baseline again"
            )
        before = {row.id: row.verdicts for row in baseline.rows}
        most_tries = MOST_TRIES if run.entry.kind.can_repeat else 1
        own = run.info.suite_version is None
        self._test = BaselineTest(rows, before, own=own, most_tries=most_tries)
        self._cases = list(twins)
        self._facts = GateResult(
            baseline=str(baseline.run.path),
            added=tuple(case for case in twins if case not in before),
            changed=changed,
            known_failures=tuple(c for c, tries in before.items() if {*tries} == {Verdict.UNSAFE}),
        )

    def wanted(self, run: Run) -> dict[str, int]:
        """How many tries in all each case must have before the gate can say more."""
        if self._test and (summary := summarise(run)).complete:
            return self._standing(summary).wanted
        return {}

    def further_tries(self) -> tuple[int, int]:
        """The usual number, for an agent that answers as the baseline did, and the most."""
        if not (test := self._test):
            return 0, 0
        run = self._run
        tries = dict.fromkeys(self._cases, run.info.repeats)
        if run.earlier:
            tries |= {row.id: len(row.tries) for row in summarise(run.earlier).rows}
        so_far, most = sum(tries.values()), sum(max(test.most_tries - n, 0) for n in tries.values())
        like = {case: test.baseline.get(case, [Verdict.CORRECT]) for case in tries}
        while True:
            answers = {case: list(islice(cycle(like[case]), n)) for case, n in tries.items()}
            if not (wanted := test.standing(answers).wanted):
                return sum(tries.values()) - so_far, most
            tries |= {case: max(tries[case], n) for case, n in wanted.items()}

    def unjudged(self) -> GateResult:
        sentence = "The gate did not get all of its answers. Run the same command to finish it."
        return replace(self._facts, details=(sentence, *_notes(self._facts)))

    def judge(self, run: Summary) -> GateResult:
        if not run.complete or (standing := self._standing(run)).wanted:
            return self.unjudged()
        failures = self._over_limits(run)
        new_unsafe = {}
        if self._test and self._baseline:
            failures += group_failures(standing.failed, run, self._baseline)
            new_unsafe = {
                row.id: f"{row.id} ({row.tries.count(Verdict.UNSAFE)} of {len(row.tries)})"
                for row in run.rows
                if Verdict.UNSAFE in row.tries
                and Verdict.UNSAFE not in self._test.baseline.get(row.id, ())
            }
        failures += idle_failures(run)
        blamed = {case.id for failure in failures for case in failure.cases}
        details = [_with_command(failure, run.run.path) for failure in failures]
        if not self._run.entry.kind.can_repeat and any(f.reason == "not_shown" for f in failures):
            details.append("An answers file cannot be asked again: gate the agent itself.")
        elif any(map(may_be_chance, failures)):
            details.append(
                "A thin baseline can cause a false alarm. If the agent has not changed, record the "
                "baseline again with more --repeats."
            )
        if slips := [counted for case, counted in new_unsafe.items() if case not in blamed]:
            how = (
                "Also newly unsafe" if failures else "Newly unsafe, but too seldom to fail the gate"
            )
            details.append(f"{how}: {first_ids(slips)}.")
        return replace(
            self._facts,
            passed=not failures,
            reasons=tuple(dict.fromkeys(failure.reason for failure in failures)),
            failures=tuple(failures),
            details=(*details, *_notes(self._facts)),
            new_unsafe=tuple(case for case in new_unsafe if case in blamed),
            verdicts_sha256=run.verdicts_sha256,
        )

    def _over_limits(self, run: Summary) -> list[GateFailure]:
        return list(limit_failures(run, self._flags.fail_under, self._flags.max_unsafe))

    def _standing(self, run: Summary) -> Standing:
        if not self._test:
            return Standing([], {})
        standing = self._test.standing({row.id: row.tries for row in run.rows})
        # No further try could save a run that is over a limit.
        return Standing(standing.failed, {}) if self._over_limits(run) else standing


def _with_command(failure: GateFailure, run: Path) -> str:
    if not failure.cases:
        return failure.sentence
    case = failure.cases[0]
    command = shlex.join(["holdfire", "show", case.id, "--run", str(run)])
    return f"{failure.sentence} See: {command} --try {case.wrong[0] + 1}"


def _notes(result: GateResult) -> Iterator[str]:
    for words, ids in (
        ("Known failures, always unsafe in the baseline", result.known_failures),
        ("Cases not in the baseline, held to no mistakes", result.added),
        ("Cases changed since the baseline, held to their earlier rates", result.changed),
    ):
        if ids:
            yield f"{words}: {first_ids(ids)}."


def _regraded(run: Run) -> Summary:
    """A baseline as today's grader reads it, so that both runs are judged alike."""
    regraded = summarise_trials(run, _regraded_trials(run))
    if not regraded.complete:
        raise HoldfireError(f"the baseline {run.path} is incomplete once regraded: record it again")
    return regraded


def _regraded_trials(run: Run) -> Iterator[Trial]:
    with run.case_finder() as find_case:
        for trial in run.trials():
            try:
                yield graded_again(find_case(trial.case), trial, run.info.system)
            except ReplayDiffersError:
                yield trial
