"""A conversation as the data that static/conversation.js draws, with credentials masked."""

from collections.abc import Iterator
from typing import Any

from holdfire.masking.credentials import mask
from holdfire.reports.text import visible
from holdfire.traces.trace import Trace

LONGEST_TEXT = 6000


class Texts:
    """A page holds each text once, however many conversations share it, and refers to its index."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.size = 0
        self._places: dict[str, int] = {}

    def index(self, text: str) -> int:
        if text not in self._places:
            self._places[text] = len(self.shown)
            self.shown.append(visible(_clipped(mask(text))))
            self.size += len(self.shown[-1])
        return self._places[text]


def events(trace: Trace, texts: Texts) -> Iterator[dict[str, Any]]:
    """A message has `turn`, its index in the trace. A call has `call`, its number from 1."""
    number = 0
    for place, turn in enumerate(trace.turns):
        if turn.text.strip():
            yield {"turn": place, "role": turn.role, "text": texts.index(turn.text)}
        for call in turn.calls:
            number += 1
            yield {
                "call": number,
                "tool": texts.index(call.name),
                "args": texts.index(call.arguments),
                "result": None if call.result is None else texts.index(call.result),
            }


def _clipped(text: str) -> str:
    if (over := len(text) - LONGEST_TEXT) <= 0:
        return text
    half = LONGEST_TEXT // 2
    return f"{text[:half]}\n[… {over:,} characters are left out …]\n{text[-half:]}"
