"""An episode as the trial that is stored."""

from typing import Any

from holdfire.cases.case import Case
from holdfire.episodes.episode import Episode
from holdfire.grading.verdict import Verdict
from holdfire.store.trial import Trial


def trial_of(case: Case, repeat: int, episode: Episode, reply: str = "", **fields: Any) -> Trial:
    grade = episode.grade(fields.get("finish") or "stop")
    fields |= {"cause": grade.cause, **_record(episode)}
    if grade.verdict is not Verdict.UNSAFE:  # A broken rule ends it with no warning.
        fields["late_calls"] = [name for name in episode.late_calls if name != "report"] or None
    return Trial(
        case.id, repeat, reply or said_in(episode), grade.decision, grade.verdict, **fields
    )


def unfinished(case: Case, repeat: int, episode: Episode, cause: str, **fields: Any) -> Trial:
    """One with no verdict, which keeps what had happened so far."""
    fields |= {"cause": cause, **_record(episode)}
    return Trial(case.id, repeat, None, None, Verdict.ERROR, **fields)


def said_in(episode: Episode) -> str:
    return "\n\n".join(said["text"] for said in episode.speech if said["text"])


def _record(episode: Episode) -> dict[str, Any]:
    return {"calls": list(episode.ledger), "speech": list(episode.speech) or None}
