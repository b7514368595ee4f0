"""Hiding credentials in text that holdfire did not write: logs, crashes and servers' messages."""

from holdfire.masking.patterns import credentials_in, provider_keys
from holdfire.masking.scrubbing import HIDDEN, replaced, secrets_in_environment, without_secrets


def mask(text: str) -> str:
    """The text without the environment's keys, or anything that looks like a credential.

    Mask a text before cutting it short: half a key may no longer look like one.
    """
    text = without_secrets(text)
    return replaced(text, [(found.start, found.end, HIDDEN) for found in credentials_in(text)])


def has_credential(text: str) -> bool:
    """Whether it holds something that looks like one. The environment plays no part in this."""
    return any(credentials_in(text))


def own_keys() -> dict[str, str]:
    """The environment's secrets that are surely keys, which SORT_KEY=created_at is not."""
    return {
        value: name
        for value, name in secrets_in_environment().items()
        if name.endswith("API_KEY") or has_credential(f"{name}={value}")
    }


def other_keys(text: str) -> dict[str, str]:
    """Keys in a provider's format, which an agent may have from a file, with their stand-in."""
    return {text[start:end]: "$SOME_KEY" for start, end, _ in provider_keys(text)}
