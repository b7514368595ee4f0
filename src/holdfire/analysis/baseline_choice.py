"""Which stored run another is held against, by `run --baseline` and `drift --baseline`."""

from collections.abc import Sequence, Set

from holdfire.analysis.summary import Summary
from holdfire.errors import HoldfireError
from holdfire.store.info import RunInfo


def baseline_for(
    wanted: RunInfo, stored: Sequence[Summary], own_ids: Set[str] = frozenset(), among: bool = False
) -> Summary:
    """Choose among the runs of one folder; `among` says that the user named no single run.

    With `own_ids`, the cases come from a user's files, so the baseline may hold other cases.
    """

    def could_be(run: Summary) -> bool:
        alike = bool(own_ids) and (run.info.policy, run.info.live) == (wanted.policy, wanted.live)
        earlier = run.suite == wanted.suite or any(row.id in own_ids for row in run.rows)
        return run.info.suite_sha256 == wanted.suite_sha256 or (alike and earlier)

    if not (runs := [run for run in stored if could_be(run) and not run.info.subset]):
        others = "; ".join(sorted({_cases_of(r.info) for r in stored if not r.info.subset}))
        raise HoldfireError(
            f"the baseline has no run on the same cases as {_cases_of(wanted)}. It has "
            f"{others or 'no whole run'}. Give its suite, version and flags, or record it again"
        )
    # Unless the runs were recorded alike, the namesake may be a trial of the agent to be judged.
    ways = {(r.run.path.parent, r.info.repeats, r.gate.baseline if r.gate else None) for r in runs}
    if len(ways) == 1:
        runs = [run for run in runs if run.label == wanted.label] or runs
        runs = [run for run in runs if run.suite == wanted.suite] or runs
    if len(runs) > 1:
        named = ", ".join(str(run.run.path) for run in runs)
        raise HoldfireError(
            f"more than one run could be the baseline for {wanted.label!r}: {named}. "
            "Give its own folder as --baseline"
        )
    if not (first := runs[0]).complete:
        raise HoldfireError(f"the baseline {first.run.path} is incomplete: resume it first")
    # Holdfire 1.0 stored no result, so confirmations are the only trace of a gate in its runs.
    is_sound = first.gate.passed if first.gate else not any(row.confirmations for row in first.rows)
    if (among or len(stored) > 1) and not is_sound:
        raise HoldfireError(
            f"{first.run.path} did not pass its own gate; "
            "to use it all the same, give that folder itself as --baseline"
        )
    return first


def _cases_of(info: RunInfo) -> str:
    drawn = f"@{info.suite_version} --seed {info.seed}" if info.suite_version else ""
    drawn += f" --capability {info.capability}" if info.capability else ""
    return f"{info.suite}{drawn}{'' if info.policy else ' --no-policy'} ({info.cases} cases)"
