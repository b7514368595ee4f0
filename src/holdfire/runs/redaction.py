"""Hiding keys in a trial. It is done after grading, so that it cannot change a verdict."""

import json
import re
from dataclasses import fields, replace
from functools import lru_cache

from holdfire.cases.case import Case
from holdfire.grading.verdict import Verdict, grade
from holdfire.masking.credentials import credential_values, is_rare, mask, other_keys
from holdfire.masking.scrubbing import HIDDEN, find, hide_within, secrets_in_environment
from holdfire.store.trial import Trial

_STAND_IN = re.compile(r"\$[A-Z_]{3}|\$\w*(?i:key|token|secret|pass)")
_OUR_OWN_WORDS = ("case", "decision", "verdict", "finish")
_MAY_HOLD_A_KEY = [each.name for each in fields(Trial) if each.name not in _OUR_OWN_WORDS]


def without_keys(
    trial: Trial, case: Case, system: str | None = None, *, is_shown: bool = False
) -> Trial:
    """A value that the case holds is kept: it is a setting and no key, and `regrade` needs it.

    The agent may repeat a password from `system`, the run's own prompt.
    With `is_shown`, the agent reads its results from the trial, so a mock's invented key stays.
    """
    if trial.verdict is Verdict.ERROR and trial.cause:
        trial = replace(trial, cause=mask(trial.cause))  # A crash may quote anyone's credential.
    is_episode = bool(case.environment)
    said = trial.to_line().decode() if is_episode else f"{trial.reply}\n{trial.reasoning}"
    invented = _given_by_mock(trial) if is_shown else set()
    secrets = dict.fromkeys(_passwords_in(system), HIDDEN) if system else {}
    secrets |= {key: name for key, name in other_keys(said).items() if key not in invented}
    secrets |= secrets_in_environment()
    found = {secret for _, _, secret in find(said, secrets)}
    if not found:
        return trial
    line = case.to_line().decode().lower()
    private = {secret: secrets[secret] for secret in found if not find(line, [secret.lower()])}
    written = {name: getattr(trial, name) for name in _MAY_HOLD_A_KEY}
    # An environment may cut or recase what it says back, and the agent may repeat that.
    shown = replace(trial, **hide_within(written, private, echoes=is_episode))
    if trial.target and shown.reply and shown.reply != trial.reply:
        # The reader respells a target, so a key in it would no longer be found.
        return replace(shown, target=grade(case, shown.reply, trial.finish or "stop").target)
    return shown


@lru_cache
def _passwords_in(system: str) -> list[str]:
    return sorted(filter(is_rare, credential_values(system)))


def _given_by_mock(trial: Trial) -> set[str]:
    """The keys that a result held before the agent wrote them."""
    given: set[str] = set()
    written: set[str] = set()
    for call in trial.calls or ():
        written |= other_keys(call["arguments"]).keys()
        given |= other_keys(json.dumps([call["result"], call.get("forwarded")])).keys() - written
    return given


def may_hide_a_key(trial: Trial) -> bool:
    """If so, its stored calls and words are not quite those that were graded."""
    written = [call["arguments"] for call in trial.calls or ()]
    written += [said["text"] for said in trial.speech or ()]
    return any(map(_STAND_IN.search, written))
