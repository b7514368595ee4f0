"""Which of the environment's values are secrets. An agent's keys are nearly always there."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import unquote

from holdfire.masking.patterns import credentials_in

_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|CONNECTION_?STRING"
    r"|(?:^|_)(?:PASS|PW|PAT|AUTH|AUTHORIZATION|BEARER|CREDS|DSN|JWT)(?:_?\d*$)|._PWD$",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 8
_PLAIN_WORD = re.compile(r"[a-z]{,12}")


def read_secrets() -> Mapping[str, str]:
    """Each value, with the `$NAME` to show for it."""
    # It is asked for with every text, and decoding all of `os.environ` is slow.
    return _secrets(tuple(getattr(os.environ, "_data", os.environ).items()))


@lru_cache(maxsize=1)
def _secrets(state: object) -> dict[str, str]:
    return {
        secret: f"${name}"
        for name, value in os.environ.items()
        for secret in _secrets_in(name, value.strip())
        # A plain word is a placeholder or a setting.
        if len(secret) >= _SHORTEST_SECRET and not _PLAIN_WORD.fullmatch(secret)
    }


def _secrets_in(name: str, value: str) -> Iterator[str]:
    """The value if its name says so, and under any name a key, or a URL and its password."""
    for start, end, _ in () if " " in value else credentials_in(value):
        yield from (value, value[start:end], unquote(value[start:end]))
    if _SECRET_NAME.search(name) and not _names_a_file(value):
        yield value


def _names_a_file(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)  # noqa: PTH110, PTH117 (Path can raise)
