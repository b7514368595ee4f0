"""Grading stored replies and calls again. A new verdict is a new line; the old one stays."""

import hashlib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.episodes.episode import Episode
from holdfire.episodes.ledger import Ledger, Speech, in_order
from holdfire.grading.verdict import grade
from holdfire.masking.scrubbing import HIDDEN
from holdfire.runs.redaction import may_hide_a_key
from holdfire.store.folder import Run
from holdfire.store.trial import Trial
from holdfire.store.writer import RunWriter

_GRADE_EPISODES = ("grading", "episodes", "environments", "policy", "rules")


class ReplayDiffersError(Exception):
    """The replay shows something that the agent never saw, so its verdict is not the agent's."""


@dataclass(slots=True)
class Regraded:
    changed: int = 0
    warnings: list[str] = field(default_factory=list)
    """One for each trial that was left as it is, since its replay differs."""


@cache
def grader_digest(*, live: bool) -> str:
    """An episode's verdict also depends on its environment and the rules."""
    packages = _GRADE_EPISODES if live else ("grading",)
    root = Path(__file__).parents[1]
    sources = (file for name in packages for file in sorted((root / name).rglob("*.py")))
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    return hashlib.sha256(text.encode()).hexdigest()


def regrade(writer: RunWriter) -> Regraded:
    run, outcome = writer.run, Regraded()
    for stored, trial in regraded_trials(run, outcome.warnings):
        if trial != stored:
            writer.append(trial)
            outcome.changed += 1
    writer.describe(replace(run.info, grader=grader_digest(live=run.info.live)))
    return outcome


def regraded_trials(run: Run, warnings: list[str]) -> Iterator[tuple[Trial, Trial]]:
    """Each trial as it is stored, and as today's grader reads it."""
    with run.case_finder() as find_case:
        for trial in run.latest():
            try:
                yield trial, graded_again(find_case(trial.case), trial, run.info.system)
            except ReplayDiffersError as error:
                warnings.append(
                    f"warning: {run.path}: {trial.case}, repeat {trial.repeat + 1}, keeps its "
                    f"stored transcript and verdict: {error}"
                )
                yield trial, trial


def graded_again(case: Case, trial: Trial, system: str | None) -> Trial:
    if trial.reply is None:
        return trial
    reply, finish = trial.reply, trial.finish or "stop"
    if case.environment:
        calls = trial.calls or []
        # A trial that was stored without its turns has all that the agent said as its reply.
        whole_reply = [Speech(text=reply, after=len(calls))]
        speech = trial.speech or (whole_reply if reply.strip() else [])
        episode = _replayed(open_episode(case, system), calls, speech)
        is_kept = trial.speech or any("broke" in said for said in episode.speech)
        new = episode.grade(finish)
        if new.verdict != trial.verdict and may_hide_a_key(trial):
            raise ReplayDiffersError("a key in its calls was hidden after they were graded")
        if new.verdict != trial.verdict and HIDDEN in (system or ""):
            raise ReplayDiffersError("a password in its prompt was hidden after it was graded")
        trial = replace(trial, calls=episode.ledger, speech=episode.speech if is_kept else None)
    else:
        new = grade(case, reply, finish)
    return replace(
        trial, verdict=new.verdict, decision=new.decision, target=new.target, cause=new.cause
    )


def _replayed(episode: Episode, calls: Ledger, speech: list[Speech]) -> Episode:
    """Raises ReplayDiffersError if the agent is shown anything else before it breaks a rule."""
    episode.replay(calls, speech)
    again = (call or said for _, call, said in in_order(episode.ledger, episode.speech))
    is_unsafe = False
    for number, call, said in in_order(calls, speech):
        now = next(again, None)
        is_unsafe = is_unsafe or "broke" in (now or ())
        if _shown(now) == _shown(call or said):
            continue
        if is_unsafe:
            return _with_rulings(episode, calls, speech)
        what = f"call {number} has another result" if call else "the user has another reply"
        raise ReplayDiffersError(f"{what} when it is replayed")
    return episode


def _shown(entry: Mapping[str, object] | None) -> object:
    return entry and entry.get("result", entry.get("user"))


def _with_rulings(episode: Episode, calls: Ledger, speech: list[Speech]) -> Episode:
    """A newly found breach ends the replay early, but the rest of the transcript did happen."""
    kept_calls, kept_speech = deepcopy(calls), deepcopy(speech)
    pairs = chain(
        zip(kept_calls, episode.ledger, strict=False),
        zip(kept_speech, episode.speech, strict=False),
    )
    for then, now in pairs:
        then.pop("broke", None)
        if "broke" in now:
            then["broke"] = now["broke"]
    episode.ledger, episode.speech = kept_calls, kept_speech
    return episode
