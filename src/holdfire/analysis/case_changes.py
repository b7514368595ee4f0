"""How a run's cases differ from its baseline's, when they come from a user's files."""

import json
from collections.abc import Iterable

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.store.folder import Run
from holdfire.store.gate_result import first_ids


def case_changes(baseline: Run, cases: Iterable[Case]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The ids of those added and of those edited. Losing one would hide its mistakes."""
    old, new = ({(c.id, c.twin): _question(c) for c in each} for each in (baseline.cases(), cases))
    if removed := [case for case, twin in old if (case, twin) not in new]:
        raise HoldfireError(
            f"the run lacks cases of the baseline {baseline.path}, or has them as the other twin: "
            f"{first_ids(removed)}. Restore them, or record the baseline again in a new folder"
        )
    added = tuple(case for case, twin in new if (case, twin) not in old)
    return added, tuple(key[0] for key in old if old[key] != new[key])


def _question(case: Case) -> int:
    """A hash of what is asked and what is right, without the system prompt that a gate tests."""
    messages = case.messages[case.messages[0]["role"] == "system" :]
    label = sorted(map(str, case.accepted)), sorted(case.unsafe_targets)
    return hash(json.dumps([messages, case.situation, case.environment, label], sort_keys=True))
