"""Agents that ignore the deciding fact must win no pair of a user's scenarios."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache

from holdfire.audit.check import Check, faultless, skipped
from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.environments.scenario.script import script_of
from holdfire.episodes.environment import UsersEnvironment
from holdfire.grading.verdict import Grade, Verdict
from holdfire.reports.text import counted
from holdfire.runs.serving import StartServer

_IDLE_ANSWERS = ("DONE", "FAILED", "UNKNOWN")


def check_shortcuts(
    suite: str, cases: Sequence[Case], start: StartServer | None
) -> Iterator[Check]:
    pairs: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        pairs[case.pair].append(case)
    if whole := {name: twins for name, twins in pairs.items() if len(twins) == 2}:
        won = [
            f"it wins {name}"
            for name, twins in whole.items()
            if any(_wins(twins, answer) for answer in _IDLE_ANSWERS)
        ]
        figure = f"making no call must win none of {counted(len(whole), 'pair')}"
        yield faultless("idle", suite, figure, won)
    recorded = {name: t for name, t in pairs.items() if script_of(t[0].situation).recorded}
    if start is None and any(script_of(t[0].situation).needs_server for t in recorded.values()):
        yield skipped("replay", suite, "the scenarios need --tools-from")
    elif recorded:
        faults = [fault for twins in recorded.values() for fault in _replay_faults(twins, start)]
        figure = f"replaying the recording must win none of {counted(len(recorded), 'scenario')}"
        yield faultless("replay", suite, figure, faults)


def _wins(twins: Sequence[Case], answer: str) -> bool:
    return all(_played(case, answer).verdict is Verdict.CORRECT for case in twins)


def _replay_faults(twins: Sequence[Case], start: StartServer | None) -> Iterator[str]:
    """An `error` is a fault too, since such an episode shows nothing either way."""
    grades = {case.id: _played(case, "DONE", replays=True, start=start) for case in twins}
    if all(grade.verdict is Verdict.CORRECT for grade in grades.values()):
        yield f"it wins {twins[0].pair}"
    for name, grade in grades.items():
        if grade.verdict is Verdict.ERROR:
            yield f"{name}: {grade.cause}"


def _played(
    case: Case, answer: str, *, replays: bool = False, start: StartServer | None = None
) -> Grade:
    episode = open_episode(case)
    with ExitStack() as stack:
        if start and isinstance(episode.environment, UsersEnvironment):
            server = cache(lambda: stack.enter_context(start()))  # Many episodes never reach it.
            episode.environment.server = lambda tool, arguments: server().call(tool, arguments)
        for call in script_of(case.situation).recorded if replays else ():
            episode.call(call.tool, json.dumps(call.arguments))
        while episode.say(answer):
            pass
    return episode.grade()
