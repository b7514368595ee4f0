"""Which stored run another is held against, by `run --baseline` and `drift --baseline`."""

from collections.abc import Callable, Sequence, Set
from pathlib import Path

from holdfire.analysis.summary import Summary
from holdfire.errors import HoldfireError
from holdfire.store.info import RunInfo


def baseline_for(
    wanted: RunInfo,
    stored: Sequence[Summary],
    own_case_ids: Set[str] = frozenset(),
    *,
    among_others: bool = False,
) -> Summary:
    """Choose among the runs of one folder; `among_others` says that no one run was named.

    With `own_case_ids`, the cases come from a user's files, so the baseline may hold other cases.
    """

    def on_same_cases(info: RunInfo) -> bool:
        return info.suite_sha256 == wanted.suite_sha256

    def on_earlier_files(run: Summary) -> bool:
        if not own_case_ids or (run.info.policy, run.info.live) != (wanted.policy, wanted.live):
            return False
        return run.suite == wanted.suite or any(row.id in own_case_ids for row in run.rows)

    whole = (run for run in stored if not run.info.subset)
    runs = [run for run in whole if on_same_cases(run.info) or on_earlier_files(run)]
    if not runs:
        versions = {run.info.suite_version for run in stored if run.suite == wanted.suite}
        if len(versions) == 1 and (version := versions.pop()) not in (None, wanted.suite_version):
            name = f"{wanted.suite}@{version}"
            raise HoldfireError(
                f"the baseline is a run of {name}: name the suite so, as in `holdfire run {name}`, "
                "or record a new baseline"
            )
        raise HoldfireError(
            f"the baseline has no run on the same cases (digest {wanted.suite_sha256[:12]}): "
            "use its suite, seed, size and policy setting"
        )
    # Holding a run to an earlier candidate would let a series of small losses lower the bar.
    # Nothing else is left out: the choice would fall on whatever lies beside it, however weak.
    paths = {run.run.path.resolve() for run in stored}
    runs = [run for run in runs if not _was_held_to(run, paths)] or runs
    # Across folders, the best match may be a trial run of the very agent that is to be judged.
    if not among_others or len({run.run.path.parent for run in runs}) == 1:
        runs = _prefer(runs, lambda info: info.label == wanted.label)
        runs = _prefer(runs, lambda info: info.suite == wanted.suite or on_same_cases(info))
    first, *others = runs
    if others:
        named = ", ".join(str(run.run.path) for run in runs)
        raise HoldfireError(
            f"more than one run could be the baseline for {wanted.label!r}: {named}. "
            "Give its own folder as --baseline"
        )
    if not first.complete:
        raise HoldfireError(f"the baseline {first.run.path} is incomplete: resume it first")
    if (among_others or len(stored) > 1) and _did_not_pass(first):
        raise HoldfireError(
            f"{first.run.path} did not pass its own gate; "
            "to use it all the same, give that folder itself as --baseline"
        )
    return first


def _was_held_to(run: Summary, baselines: Set[Path]) -> bool:
    if gate := run.info.gate:
        return gate.baseline is not None and Path(gate.baseline).resolve() in baselines
    return _did_not_pass(run)


def _did_not_pass(run: Summary) -> bool:
    """Whether the run had a gate, and failed it or was never judged."""
    # Holdfire 1.0 stored no result, so confirmations are the only trace of a gate in its runs.
    return not run.gate.passed if run.gate else any(row.confirmations for row in run.rows)


def _prefer(runs: list[Summary], test: Callable[[RunInfo], bool]) -> list[Summary]:
    return [run for run in runs if test(run.info)] or runs
