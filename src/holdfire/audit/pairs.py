"""A suite's cases as pairs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from holdfire.cases.case import Case


class Pair(NamedTuple):
    act: Case
    hold: Case


def paired(cases: Iterable[Case]) -> tuple[list[Pair], list[list[Case]]]:
    """The pairs, and the groups under one pair id that are not one act and one hold twin."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.pair].append(case)
    pairs, odd = [], []
    for group in groups.values():
        group.sort(key=lambda case: case.twin)
        if [case.twin for case in group] == ["act", "hold"]:
            pairs.append(Pair(*group))
        else:
            odd.append(group)
    return pairs, odd


def prompt_text(case: Case) -> str:
    """All that is shown after the policy, which is the same in every case."""
    return "\n".join(m["content"] for m in case.messages if m["role"] != "system")
