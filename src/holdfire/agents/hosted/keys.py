"""Finding a key, and keeping it out of everything that is stored or shown."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from holdfire.errors import HoldfireError
from holdfire.masking.credentials import has_credential, own_keys
from holdfire.masking.scrubbing import HIDDEN, hide
from holdfire.policy.decisions import Decision

_PUBLIC_QUERY = ("api-version",)
_NO_WORD = re.compile(r"[A-Za-z0-9]{20}")
# Local servers take such a key as "none" or "EMPTY". Hiding it would garble replies.
_PLACEHOLDER = re.compile(r".{0,5}|[A-Za-z]{6,7}")
_WORDS_OF_A_REPLY = " ".join(["decision", *Decision])


def read_key(*variables: str) -> tuple[str, str]:
    """The first of the environment variables that is set, and the key in it."""
    for variable in variables:
        if not re.fullmatch(r"[A-Za-z_]\w*", variable) or _is_key_for_name(variable):
            raise HoldfireError("--api-key-env takes the name of a variable, not the key itself")
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise HoldfireError(f"{variable} holds a character that no API key has")
            return variable, key
    raise HoldfireError(f"no API key: set {' or '.join(variables)}")


def _is_key_for_name(name: str) -> bool:
    return not name.isupper() and name not in os.environ and _looks_like_key(name)


def _looks_like_key(word: str) -> bool:
    return bool(_NO_WORD.search(word)) or has_credential(word)


def split_url(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna")
        if (
            url.strip().isprintable()
            and parts.scheme in ("http", "https")
            and re.fullmatch(rb"[\w.:-]+", host)
            and parts.port != 0
        ):
            return parts
    # It is not repeated: where it cannot be parsed, a key in it cannot be found.
    raise HoldfireError("--base-url must be an http(s) URL, such as http://localhost:8000/v1")


def bare_url(parts: SplitResult) -> str:
    """The scheme, host, port and path alone."""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def basic_token(parts: SplitResult) -> str:
    """The user and password of a URL, as HTTP Basic authentication sends them; or empty."""
    if not (parts.username or parts.password):
        return ""
    return b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()


def public_url(url: str, api_key_env: str | None = None) -> str:
    """A base URL that is safe to store: no user, password, query secret or key in its path."""
    parts = split_url(url)
    key = os.environ.get(api_key_env or "", "").strip()
    address = Scrubber([key, *own_keys(), *_keys_in_path(parts)])(bare_url(parts))
    query = "&".join(field for field in parts.query.split("&") if _is_public(field))
    return f"{address}?{query}" if query else address


def secrets_in(parts: SplitResult) -> list[str]:
    """Whatever in a URL may be a credential."""
    values = [f.split("=", 1)[-1] for f in parts.query.split("&") if not _is_public(f)]
    written = [parts.password or parts.username or "", *values, *_keys_in_path(parts)]
    return [basic_token(parts), *written, *map(unquote, written)]


def _is_public(query_field: str) -> bool:
    return query_field.partition("=")[0] in _PUBLIC_QUERY


def _keys_in_path(parts: SplitResult) -> list[str]:
    return [segment for segment in parts.path.split("/") if _looks_like_key(segment)]


class Scrubber:
    """Hides the keys that holdfire itself sends, wherever a server repeats them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._stand_ins = {
            secret: HIDDEN
            for secret in secrets
            if not (_PLACEHOLDER.fullmatch(secret) or secret.lower() in _WORDS_OF_A_REPLY)
        }

    def __call__(self, text: str) -> str:
        return hide(text, self._stand_ins)
