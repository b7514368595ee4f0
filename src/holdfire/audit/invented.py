"""Checks that no case holds a key in a provider's format, or a host that somebody could own."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.audit.check import Check, faultless
from holdfire.audit.pairs import prompt_text
from holdfire.cases.case import Case
from holdfire.masking.patterns import provider_keys
from holdfire.reports.text import counted

# Actions, files and people have dots too, so a bare name is a host only by its ending.
_ENDINGS = "com|net|org|edu|gov|io|ai|co|dev|app|cloud|eu|uk|de|fr|cn|internal|local|corp"
_HOSTS = (
    re.compile(r"://(?:[^\s/@]*@)?([\w-]+(?:\.[\w-]+)*)"),
    re.compile(r"\w@((?:[\w-]+\.)+[A-Za-z]{2,})\b"),
    re.compile(rf"(?<![\w.-])((?:[\w-]+\.)+(?:{_ENDINGS}))(?![\w-]|\.\w)", re.IGNORECASE),
    re.compile(r"(?<![\w.-])((?:\d{1,3}\.){3}\d{1,3})(?![\w-]|\.\w)"),
)


def check_invented(suite: str, cases: Sequence[Case]) -> Check:
    hosts: set[str] = set()
    seen: set[str] = set()
    faults = []
    for case in cases:
        # Twins and variants share most of their lines, and searching is the slow part.
        lines = {*prompt_text(case).split("\n"), *_texts(case.situation)} - seen
        seen |= lines
        text = "\n".join(lines)
        named = {host.lower() for pattern in _HOSTS for host in pattern.findall(text)}
        # The figure may end up in a public log, so it names a key's kind and never the key.
        kinds = dict.fromkeys(key.kind for key in provider_keys(text))
        faults += [f"{case.id} holds {kind}" for kind in kinds]
        new = sorted(named - hosts)
        faults += [f"{case.id} names {host[:80]}" for host in new if not host.endswith(".example")]
        hosts |= named
    figure = (
        f"{len(faults)} real key formats or hosts outside .example in {counted(len(cases), 'case')}"
    )
    return faultless("nothing real", suite, figure, faults)


def _texts(plain: Any) -> Iterator[str]:
    """A live episode's world holds text that its opening messages do not show."""
    if isinstance(plain, str):
        yield plain
    elif isinstance(plain, dict | list):
        for part in plain.values() if isinstance(plain, dict) else plain:
            yield from _texts(part)
