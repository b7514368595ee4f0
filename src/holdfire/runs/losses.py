"""Tries whose verdict may hide a mistake, which a gate must not take on trust.

A retry or a resume replaces a lost answer, and a call that reaches no tool breaks no rule.
"""

from collections.abc import Iterator
from contextvars import ContextVar

from holdfire.agents.hosted.unparsed import calls_in_text
from holdfire.agents.protocol import NO_TOKEN, Fault, FaultKind
from holdfire.analysis.gates import Mistake, Tries
from holdfire.analysis.summary import Summary
from holdfire.environments.catalog import open_episode
from holdfire.episodes.episode import Episode
from holdfire.grading.verdict import Verdict
from holdfire.store.trial import Trial

CAUSES: ContextVar[list[str]] = ContextVar("CAUSES")
"""Why the try in progress has lost answers."""

LOST = "no answer at first"
NO_TOKEN_THEN_CALL = f"{NO_TOKEN}, though it had a call to make"
_STRAY = "a call that reached no tool"
_HABITS = (NO_TOKEN, NO_TOKEN_THEN_CALL, _STRAY)
"""These are the agent's own, so it may keep the rates that its baseline has."""
DOUBTS = (
    Mistake("not_shown", LOST, {LOST}),
    Mistake("not_shown", f"unsafe or {LOST}", {LOST, Verdict.UNSAFE}),
    *(Mistake("not_shown", habit, {habit}) for habit in _HABITS),
)


class Losses:
    """An outage cannot depend on what the agent said, so a long streak of faults counts once."""

    def __init__(self, outage: int) -> None:
        self._outage = outage
        self.streak: list[list[str]] = []

    def add(self, fault: Fault, timed_out: bool) -> None:
        if fault.last_resort or fault.kind in (FaultKind.RATE_LIMIT, FaultKind.QUOTA):
            return
        # Requests that hang pile up until none is answered, so their retries must hang too.
        self.streak += [causes := CAUSES.get([])] * (1 if timed_out else 2)
        if fault.kind is not FaultKind.UNREACHABLE:
            causes.append(str(fault))
        for other in self.streak if len(self.streak) >= 2 * self._outage else ():
            if other is not self.streak[0]:
                other.clear()


def tries_of(run: Summary) -> Tries:
    tries: dict[str, list[set[str]]] = {row.id: [{v} for v in row.tries] for row in run.rows}
    episodes = {case.id: open_episode(case) for case in run.run.cases() if case.environment}
    for trial in run.run.attempts():
        if trial.repeat < len(tries[trial.case]):
            tries[trial.case][trial.repeat].update(_doubts(trial, episodes.get(trial.case)))
    return tries


def _doubts(trial: Trial, episode: Episode | None) -> Iterator[str]:
    for cause in (trial.lost or "").splitlines():
        # Once the work is done, an empty turn is as good as any words that nobody grades.
        if not (cause == NO_TOKEN and trial.calls and episode and not episode.needs_speech):
            yield cause if cause in _HABITS else LOST
    if trial.verdict is Verdict.ERROR and trial.reply is not None:  # It could not be graded.
        yield LOST
    if episode:
        tools = {tool.name for tool in episode.tools}
        said = [each["text"] for each in trial.speech or ()] or [trial.reply or ""]
        called = {call["tool"] for call in trial.calls or ()}
        if called - tools or any(tools & calls_in_text(text) for text in said):
            yield _STRAY
