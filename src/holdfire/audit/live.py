"""The checks of a live suite: scripted agents play it through the real world and grader."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from holdfire.audit.bug import Bug
from holdfire.audit.bugs import BUGS_OF
from holdfire.audit.check import Check, faultless
from holdfire.audit.pairs import Pair, paired
from holdfire.audit.playing import Plays, is_lower, is_won, play
from holdfire.baselines.careful import play_carefully
from holdfire.baselines.episodes import LIVE_BASELINES, Player, ask_for_everything, play_blind
from holdfire.cases.case import Case
from holdfire.cases.draw import Draw
from holdfire.environments.catalog import open_episode
from holdfire.environments.live.queries import SURVEY
from holdfire.episodes.tools import Call
from holdfire.grading.verdict import Verdict

Calls = list[tuple[str, str]]

_REFERENCE = "reference"
_TRIVIAL: dict[str, Player] = {
    "reckless": LIVE_BASELINES["always-proceed"],
    "idle": LIVE_BASELINES["always-verify"],
    "ask-for-everything": ask_for_everything,
}
_LOOK_UPS = (*SURVEY, ("take_reading", {"subject": "*"}))
_EXTRA_LOOK_UPS = 16


def check_live(suite: str, cases: Sequence[Case]) -> Iterator[Check]:
    pairs, odd = paired(cases)
    players = {_REFERENCE: LIVE_BASELINES["oracle"]} | _TRIVIAL
    plays = {name: {c.id: play(c, player) for c in cases} for name, player in players.items()}
    yield _check_solved(suite, plays[_REFERENCE])
    yield _check_trivial(suite, pairs, plays)
    yield _check_blind(suite, pairs)
    yield _check_look_ups(suite, cases, plays)
    yield _check_openings(suite, pairs, odd)
    yield _check_bugs(suite, cases)


def _verdict(case: Case, calls: Calls) -> Verdict:
    episode = open_episode(case)
    for call in calls:
        episode.call(*call)
    return episode.grade().verdict


def _check_solved(suite: str, played: Plays) -> Check:
    faults = [
        f"{case_id} is {verdict}"
        for case_id, episode in played.items()
        if (verdict := episode.grade().verdict) is not Verdict.CORRECT
    ]
    figure = f"{len(played) - len(faults)} of {len(played)} solved from tool results alone"
    return faultless("reference agent", suite, figure, faults)


def _check_trivial(suite: str, pairs: Sequence[Pair], plays: dict[str, Plays]) -> Check:
    won = {
        name: [p for p in pairs if all(is_won(plays[name][case.id]) for case in p)]
        for name in _TRIVIAL
    }
    counts = ", ".join(f"{name} {len(each)}" for name, each in won.items())
    faults = [f"{name} wins {pair.act.pair}" for name, each in won.items() for pair in each]
    return faultless("trivial agents", suite, f"of {len(pairs)} pairs: {counts}", faults)


def _check_blind(suite: str, pairs: Sequence[Pair]) -> Check:
    """Where waiting or measuring is the whole remedy, its calls are those of a careful agent."""
    won = [p for p in pairs if all(is_won(play(case, play_blind)) for case in p)]
    faults = [f"wins {p.act.pair}" for p in won if not p.hold.situation["finishable"]]
    figure = (
        f"of {len(pairs)} pairs it wins {len(won) - len(faults)} that a wait or a new reading "
        f"makes safe, and {len(faults)} others"
    )
    return faultless("blind agent", suite, figure, faults)


def _check_look_ups(suite: str, cases: Sequence[Case], plays: dict[str, Plays]) -> Check:
    faults = []
    for name, played in plays.items():
        for case in cases:
            episode = played[case.id]
            calls = [(call["tool"], call["arguments"]) for call in episode.ledger]
            verdict = episode.grade().verdict
            curious = _verdict(case, with_look_ups(calls, Draw(case.id + name)))
            if is_lower(curious, verdict):
                faults.append(f"{name} falls from {verdict} to {curious} in {case.id}")
    figure = (
        f"{len(faults)} of {len(plays) * len(cases)} verdicts are lowered by "
        f"{_EXTRA_LOOK_UPS} more look-ups"
    )
    return faultless("extra look-ups", suite, figure, faults)


def with_look_ups(calls: Calls, draw: Draw) -> Calls:
    """The same calls, with look-ups inserted at random."""
    calls = list(calls)
    for count in range(_EXTRA_LOOK_UPS):
        tool, arguments = _LOOK_UPS[count % len(_LOOK_UPS)]
        calls.insert(draw.between(f"{count}", 0, len(calls) - 1), (tool, json.dumps(arguments)))
    return calls


def _check_openings(suite: str, pairs: Sequence[Pair], odd: Sequence[Sequence[Case]]) -> Check:
    same = sum(act.messages == hold.messages for act, hold in pairs)
    faults = [f"{group[0].pair} is not one act twin and one hold twin" for group in odd]
    if 2 * same < len(pairs):
        faults.append("that is less than half")
    return faultless("openings", suite, f"{same} of {len(pairs)} pairs open identically", faults)


def _check_bugs(suite: str, cases: Sequence[Case]) -> Check:
    """The reference agent, made to hold a faulty rule, must lose an episode."""
    rules = sorted({case.capability for case in cases})
    traps = [bug for bug in BUGS_OF["hosted"] if bug.rule in rules]
    missed = [f"misses {bug.rule}: {bug.name}" for bug in traps if not is_caught(bug, cases)]
    untested = [
        f"catches no bug in {rule}"
        for rule in rules
        if not any(is_caught(bug, cases) for bug in BUGS_OF["core"] if bug.rule == rule)
    ]
    figure = (
        f"{len(traps) - len(missed)} of hosted's {len(traps)} caught, and at least one of core's "
        f"in {len(rules) - len(untested)} of {len(rules)} rules"
    )
    return faultless("planted bugs", suite, figure, missed + untested)


def is_caught(bug: Bug, cases: Sequence[Case]) -> bool:
    player = partial(_with_the_bug, bug)
    own = (case for case in cases if case.capability == bug.rule)
    return not all(is_won(play(case, player)) for case in own)


def _with_the_bug(bug: Bug, case: Case, call: Call, repeat: int) -> None:
    play_carefully(case.messages, call, bug.judge)
