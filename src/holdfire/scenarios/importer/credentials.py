"""Where a transcript holds something like a credential. It is a reminder, and no guarantee."""

import re
from collections.abc import Iterator, Sequence

from holdfire.traces.trace import Turn

_CREDENTIAL = re.compile(
    r"""
    \b(?:sk|pk|rk)[-_][\w-]{16} | \b(?:gh[pousr]_|github_pat_|glpat-|hf_|xox[a-z]-|AIza)[\w-]{16}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16} | \beyJ[\w-]{10,200}\.eyJ | PRIVATE\ KEY-----
    | ://[^\s:/@]{1,100}:[^\s/@]{3,200}@
    | (?i:\b(?:bearer|basic)\ (?=\S{0,40}\d)[\w.+/=-]{16})
    | (?i:(?:password|passwd|secret|token|api[ _-]?key|access[ _-]?key)
        (?:\\?["']?\ ?[:=]\ ?\\?["']?|\ is\ )(?=\S{0,40}\d)[^\s"'\\,;]{6})
    """,
    re.VERBOSE,
)


def credential_places(turns: Sequence[Turn]) -> Iterator[str]:
    """The places alone, so that the warning does not spread what it found."""
    made = 0
    for turn in turns:
        where = f"after call {made}" if made else "before call 1"
        texts = {f"the {turn.role}'s message {where}": turn.text}
        for call in turn.calls:
            made += 1
            texts[f"the arguments of call {made}"] = call.arguments
            texts[f"the result of call {made}"] = call.result or ""
        yield from (place for place, text in texts.items() if _CREDENTIAL.search(text))
