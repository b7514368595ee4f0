"""Where a transcript holds something like a credential. It is a reminder, and no guarantee."""

from collections.abc import Iterator, Sequence

from holdfire.masking.credentials import has_credential
from holdfire.traces.trace import Turn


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
        yield from (place for place, text in texts.items() if has_credential(text))
