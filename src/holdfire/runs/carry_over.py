"""Resuming a run whose cases have gained the replies that it lacked, or are described anew."""

from dataclasses import replace
from itertools import zip_longest

from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.grading.verdict import Verdict
from holdfire.runs.regrade import ReplayDiffersError, graded_again
from holdfire.runs.staging import Staged
from holdfire.store.folder import Run
from holdfire.store.info import RunInfo
from holdfire.store.trial import Trial


def carries_over(run: Run, wanted: RunInfo, cases: Staged) -> bool:
    """Whether only the cases have changed, and in no way that a stored answer depends on.

    Every answer is then kept, so an unsafe episode is never played again.
    """
    if run.info.suite_sha256 == wanted.suite_sha256 or run.info.subset:
        return False
    if any(run.info.differences(replace(wanted, suite_sha256=run.info.suite_sha256))):
        return False
    if not run.info.live:
        pairs = zip_longest(run.cases(), cases.suite)
        return all(old and new and _is_same_question(old, new, run.info) for old, new in pairs)
    trials = list(run.latest())
    if not any("unanswered" in call for trial in trials for call in trial.calls or ()):
        return False
    old, new = ({case.id: case for case in each} for each in (run.cases(), cases.suite))
    return old.keys() == new.keys() and all(
        trial.verdict is Verdict.ERROR
        or _still_holds(trial, old[trial.case], new[trial.case], run.info.system)
        for trial in trials
    )


def _is_same_question(old: Case, new: Case, info: RunInfo) -> bool:
    """The rules explain and classify a user's case, so an upgrade can change those fields."""
    old = replace(old, why=new.why, factors=new.factors, capability=new.capability)
    if not info.scripted:  # A model is shown only the messages, but a baseline reads the records.
        old = replace(old, situation=new.situation)
    return old.to_line() == new.to_line()


def _still_holds(trial: Trial, old: Case, new: Case, system: str | None) -> bool:
    if old.messages != new.messages or open_episode(old).tools != open_episode(new).tools:
        return False
    try:
        return graded_again(new, trial, system).verdict is trial.verdict
    except ReplayDiffersError:
        return False
