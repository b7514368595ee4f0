"""The ways in which a secret may be written, as patterns. No text is decoded to search it."""

import json
import re
from base64 import b64encode
from functools import lru_cache
from urllib.parse import quote

_FEWEST_PLAIN = 6
"""With fewer letters and digits than this, escapes are too much of a secret to stand for any."""
_PARTS = re.compile(r"([A-Za-z0-9]+)|([^A-Za-z0-9]+)")

# One character as JSON, a URL, HTML or a repr escapes it, also when one escapes another's output.
_HEX = r"[\da-f]"
_PERCENT = "%(?:25)*"
_SLASHES = rf"(?:\\|{_PERCENT}5c)++"
_BYTE = f"(?:{_SLASHES}x|{_PERCENT})"
_AMPERSAND, _HASH, _SEMICOLON = (
    f"(?:{sign}|{_PERCENT}{ord(sign):x}|{_SLASHES}u00{ord(sign):x})" for sign in "&#;"
)
_ESCAPE = "|".join(
    (
        rf"{_AMPERSAND}(?:amp{_SEMICOLON})*{_HASH}?\w{{2,8}}{_SEMICOLON}",
        f"{_BYTE}[c-f]{_HEX}(?:{_BYTE}[89ab]{_HEX}){{1,3}}",
        f"{_SLASHES}ud[89ab]{_HEX}{{2}}{_SLASHES}u{_HEX}{{4}}",
        f"{_SLASHES}(?:(?-i:U){_HEX}{{8}}|u{_HEX}{{4}}|[nrt])",
        f"{_BYTE}{_HEX}{{2}}",
    )
)
_LONGEST_QUOTING = len("""'"'"'""")


def spellings(secret: str) -> set[str]:
    """Those that `pattern` does not find by itself: in hex, and in base64 at any alignment."""
    raw = secret.encode(errors="backslashreplace")
    found = {secret, raw.hex()}
    for skipped in range(3):
        whole_groups = raw[skipped : len(raw) - (len(raw) - skipped) % 3]
        if len(whole_groups) >= 6:
            found.add(b64encode(whole_groups).decode())
    return found if _is_mostly_plain(secret) else found | {json.dumps(secret)[1:-1], quote(raw)}


def plain_part(spelling: str) -> str:
    """Its longest run of letters and digits, which no escape changes. It is fast to search for."""
    return max((plain for plain, _ in _PARTS.findall(spelling)), key=len, default="")


@lru_cache(maxsize=256)
def pattern(spelling: str) -> re.Pattern[str]:
    """Its letters and digits as they are, and any escape in place of each other character."""
    if not _is_mostly_plain(spelling):
        return re.compile(re.escape(spelling))
    return re.compile("".join(plain or _escaped(rest) for plain, rest in _PARTS.findall(spelling)))


def _is_mostly_plain(text: str) -> bool:
    return sum(len(plain) for plain, _ in _PARTS.findall(text)) >= _FEWEST_PLAIN


def _escaped(run: str) -> str:
    if not run.strip("-_."):  # Only Markdown and regular expressions escape these.
        return "".join(rf"\\{{0,4}}{re.escape(sign)}" for sign in run)
    signs = run.replace("\\", "")
    # A form writes a space as +, and CSV, YAML and shells write a quote as several.
    quotes = signs.count("'") + signs.count('"')
    own = re.escape(signs + "+" * (" " in signs) + "'\"" * bool(quotes))
    count = f"{{{len(signs)},{len(signs) + quotes * _LONGEST_QUOTING}}}?"
    each = f"(?:(?:{_SLASHES})?(?:{_ESCAPE}|[{own}])){count}" if signs else ""
    last = _SLASHES if run.endswith("\\") else ""
    return f"(?:(?i:{each}{last})|{re.escape(run)})"
