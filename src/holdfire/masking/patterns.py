"""What a credential looks like: a provider's format, or a value that is named as one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str


def _word(start: str, rest: str) -> str:
    """The check for a word's start comes after the literal, which `re` can then search for fast.

    In JSON, a word also starts after an escape such as \\n.
    """
    return rf"{start}(?:(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})){rest}"


# A digit or a capital tells a key from a name such as sk-learn-compatible-estimators.
_RANDOM = r"(?=[\w-]{0,40}[A-Z0-9])"
_KEY_FORMATS = {
    "an AWS key": [_word("A[KS]IA", r"[A-Z0-9]{16,}")],
    "a GitHub token": [_word("gh[pousr]_", r"\w{16,}"), _word("github_pat_", r"\w{16,}")],
    "a GitLab token": [_word("glpat-", r"[\w-]{16,}")],
    "an OpenAI or Anthropic key": [_word("sk-", rf"{_RANDOM}[\w-]{{16,}}")],
    "a Stripe key": [
        _word("sk_", r"(?:live|test)_\w{10,}"),
        _word("rk_", r"(?:live|test)_\w{10,}"),
        _word("whsec_", r"\w{20,}"),
    ],
    "a Google key": [_word("AIza", r"[\w-]{16,}"), _word(r"ya29\.", r"[\w.-]{20,}")],
    "a Groq or xAI key": [_word("gsk_", r"[A-Za-z0-9]{30,}"), _word("xai-", r"[A-Za-z0-9]{30,}")],
    "a Slack token": [
        _word("xox[a-z]-", r"[\w-]{10,}"),
        r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
    ],
    "a Hugging Face, npm or PyPI token": [
        _word("hf_", rf"{_RANDOM}[A-Za-z0-9]{{16,}}"),
        _word("npm_", r"[A-Za-z0-9]{30,}"),
        _word("pypi-AgE", r"[\w-]*"),
    ],
    "a SendGrid key": [_word(r"SG\.", r"[\w-]{20,100}\.[\w-]*")],
    "a JSON Web Token": [_word("eyJ", r"(?<!-eyJ)[\w-]{8,2000}+\.eyJ[\w-]*(?:\.[\w-]+)?")],
    "a private key": [
        r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-*"
        r"(?:(?:\s|\\+[nr])*+(?:[A-Za-z0-9+/=]{16,}+|[\w-]++: [\w,-]++))*+"
        r"(?:(?:\s|\\+[nr])*+[A-Za-z0-9+/=]*+(?:\s|\\+[nr])*+-+END [A-Z ]{0,20}KEY[ A-Z]*-*)?"
    ],
}

_QUOTE = r"""\\*["']"""
# Not a variable, a template, a mask or a call, which only stand for a value.
_VALUE = r"""(?P<secret>(?![$<{\[(*%])[^\s"'\\,;&)}\[\](<]{6,}+)(?![(\[])"""
_HAS_DIGIT = r"""(?=[^\s"'\\,;&]{0,40}\d)"""
_IS = rf"(?:(?:{_QUOTE})? ?[:=] ?(?:{_QUOTE})?| is )"
# A bare number is a count or an id. Hiding one would also break the JSON around it.
_ASSIGNED = rf"{_IS}{_HAS_DIGIT}(?!(?<![\"'=])[\d.]+(?![\w@!#-])){_VALUE}"
_QUOTED = rf"(?:{_QUOTE})? ?[:=] ?{_QUOTE}{_VALUE}"
_SCHEME = rf" {_HAS_DIGIT}(?P<secret>[\w.+/=~-]{{16,}})"
_NAMED = {  # These are searched for in lower case.
    "a password in a URL": [r"://[^\s:/@\"]{0,100}:(?P<secret>(?![$<{\[*])[^\s/\"]{3,200})@"],
    "an authorization header": [_word("bearer", _SCHEME), _word("basic", _SCHEME)],
    "a password": [
        rf"pass(?:word|wd|phrase|(?<=_pass)){_ASSIGNED}",
        rf"passw(?:or)?d{_QUOTED}",
    ],
    "a secret, token or key": [
        rf"secret{_ASSIGNED}",
        rf"token(?<!page_token)(?<!pagetoken)(?<!next_token)(?<!nexttoken){_ASSIGNED}",
        r"key(?:(?<=apikey)|(?<=api.key)|(?<=(?:access|secret)key)|(?<=(?:access|secret).key)"
        rf"|(?<=(?:account|private)key)|(?<=private.key)){_ASSIGNED}",
    ],
}


def provider_keys(text: str) -> Iterator[Found]:
    """Keys in the format of a real provider."""
    return _search(_ascii(text))


def credentials_in(text: str) -> Iterator[Found]:
    """Those, and values that the text around them calls a password, token or key."""
    plain = _ascii(text)
    yield from _search(plain)
    yield from _search(plain.lower(), is_named=True)


def _ascii(text: str) -> str:
    """Each character keeps its place, in lower case too."""
    return text if text.isascii() else text.encode("ascii", "replace").decode()


@cache
def _compiled(is_named: bool) -> list[tuple[str, re.Pattern[str]]]:
    table = _NAMED if is_named else _KEY_FORMATS
    return [(kind, re.compile(each)) for kind, patterns in table.items() for each in patterns]


def _search(text: str, *, is_named: bool = False) -> Iterator[Found]:
    for kind, pattern in _compiled(is_named):
        if first := pattern.search(text):  # Most texts hold none, and `finditer` is slow to start.
            for match in pattern.finditer(text, first.start()):
                yield Found(*match.span(match.lastgroup or 0), kind)
