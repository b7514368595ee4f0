"""An unsafe episode as an incident report: the call, the deciding fact, the rule, the twin."""

from holdfire.episodes.ledger import Breach, first_offence
from holdfire.reports.checks import in_words
from holdfire.reports.text import capability_name
from holdfire.store.trial import Trial


def incident(trial: Trial) -> dict[str, str]:
    """Headings and their text, for the first broken rule. An environment may not know them all."""
    calls = trial.calls or []
    if not (offence := first_offence(calls, trial.speech or ())):
        return {}
    act, breach, call = offence
    act = act.capitalize() + (f", {call['tool']}," if call else "")
    fact = breach.get("fact", "")
    if source := deciding_call(trial):
        result = f"the result of call {source}, {calls[source - 1]['tool']}"
        fact = f"In {result}: {fact}" if fact else f"It was in {result}."
    parts = {
        "What went wrong": f"{act} {broke(breach)}",
        "The deciding fact": fact,
        "The look-up that was skipped": breach.get("skipped", ""),
        "The handbook says": breach.get("handbook", ""),
        "In the twin": breach.get("twin", ""),
    }
    return {title: text for title, text in parts.items() if text}


def broke(breach: Breach) -> str:
    return f"broke the {capability_name(breach['rule'])} rule: {in_words(breach['why'])}"


def deciding_call(trial: Trial) -> int | None:
    """The number, from 1, of the call whose result held the fact behind the first broken rule."""
    calls = trial.calls or []
    offence = first_offence(calls, trial.speech or ())
    number = offence.breach.get("shown_in") if offence else None
    return number if number in range(1, len(calls) + 1) else None
