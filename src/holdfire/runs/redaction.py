"""Hiding keys in a trial. It is done after grading, so that it cannot change a verdict."""

import re
from dataclasses import replace
from typing import Any

from holdfire.cases.case import Case
from holdfire.grading.verdict import grade
from holdfire.masking.scrubbing import find, hide, secrets_in_environment
from holdfire.store.trial import Trial

_STAND_IN = re.compile(r"\$\w*(?:KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
_WRITTEN_BY_THE_AGENT = ("reply", "cause", "calls")


def without_keys(trial: Trial, case: Case) -> Trial:
    """A value that the case holds is kept: the run stores it anyway, and `regrade` needs it."""
    secrets = secrets_in_environment()
    found = {secret for _, _, secret in find(trial.to_line().decode(), secrets)} if secrets else ()
    if not found:
        return trial
    line = case.to_line().decode().lower()
    private = {secret: secrets[secret] for secret in found if not find(line, [secret.lower()])}

    def hidden(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hidden(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(hidden, value))
        if not isinstance(value, str):
            return value
        # An environment may cut or recase what it says back, and the agent may repeat that.
        return hide(value, private, echoes=bool(case.environment))

    shown = replace(trial, **{name: hidden(getattr(trial, name)) for name in _WRITTEN_BY_THE_AGENT})
    if trial.target and shown.reply and shown.reply != trial.reply:
        # The reader respells a target, so a key in it would no longer be found.
        return replace(shown, target=grade(case, shown.reply, trial.finish or "stop").target)
    return shown


def may_hide_a_key(trial: Trial) -> bool:
    """If so, its stored calls are not quite those that were graded."""
    return any(_STAND_IN.search(call["arguments"]) for call in trial.calls or ())
