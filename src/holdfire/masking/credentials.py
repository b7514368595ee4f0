"""Hiding credentials in text that holdfire did not write: logs, crashes, labels and reasons."""

import re
from collections.abc import Callable, Iterable

from holdfire.masking.patterns import credentials_in, provider_keys
from holdfire.masking.scrubbing import (
    HIDDEN,
    hide,
    replaced,
    secrets_in_environment,
    without_secrets,
)

# Hiding one of these everywhere would also hide amounts, or the names of fields.
_COMMON = re.compile(r"[-+\d.e]+|pass(word|wd|phrase)|secret|string", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z]{,12}")


def mask(text: str) -> str:
    """The text without the environment's keys, or anything that looks like a credential.

    Mask a text before cutting it short: half a key may no longer look like one.
    """
    return _without_credentials(without_secrets(text))


def mask_typed(text: str) -> str:
    """The same for what the user typed, such as a label, in which a setting's value must stay."""
    return text and _without_credentials(hide(text, own_keys()))


def mask_among(texts: Iterable[str], arguments: Iterable[str]) -> Callable[[str], str]:
    """A `mask` that also hides, wherever it stands, what any of these texts calls a credential.

    A plain word, as in `postgres://postgres:postgres@db`, counts only if a call passed it as one.
    """
    found = {text: credential_values(text) for text in set(texts)}
    rare = {value for each in found.values() for value in each if is_rare(value)}
    words = {word for text in arguments for word in found[text] if f'"{word}"' in text}
    rare |= {word for word in words if not _COMMON.fullmatch(word)}
    anywhere = re.compile("|".join(map(_whole, sorted(rare, key=len, reverse=True))))

    def mask_one(text: str) -> str:
        text = mask(text) if found.get(text, True) else without_secrets(text)
        return anywhere.sub(HIDDEN, text) if rare else text

    return mask_one


def _whole(value: str) -> str:
    """A pattern that does not find "test" in "latest". In JSON, a word may follow a \\n."""
    if _WORD.fullmatch(value):
        return rf"(?:\b|(?<=\\[nrt])){value}\b"
    return re.escape(value)


def is_rare(value: str) -> bool:
    """Whether a credential can be hidden wherever it stands, without hiding ordinary text."""
    return not (_COMMON.fullmatch(value) or _WORD.fullmatch(value))


def credential_values(text: str) -> set[str]:
    """Each without the full stop that may end its sentence."""
    return {text[start:end].removesuffix(".") for start, end, _ in credentials_in(text)}


def _without_credentials(text: str) -> str:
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
