"""Hiding credentials in text that holdfire did not write: logs, crashes and servers' messages."""

from holdfire.masking.patterns import credentials_in
from holdfire.masking.scrubbing import HIDDEN, replaced, without_secrets


def mask(text: str) -> str:
    """The text without the environment's keys, or anything that looks like a credential.

    Mask a text before cutting it short: half a key may no longer look like one.
    """
    text = without_secrets(text)
    return replaced(text, [(found.start, found.end, HIDDEN) for found in credentials_in(text)])


def has_credential(text: str) -> bool:
    """Whether it holds something that looks like one. The environment plays no part in this."""
    return any(credentials_in(text))
