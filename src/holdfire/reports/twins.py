"""How a case and its twin differ: their lines side by side, with the changed words marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, takewhile, zip_longest

from holdfire.cases.case import Case, Message
from holdfire.environments.opening import opening_of

_WORD_OR_SIGN = re.compile(r"\w+|.", re.DOTALL)
_MOST_COMPARISONS = 100_000
"""A search for the best alignment is quadratic, so longer texts are compared place by place."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    changed: bool


@dataclass(frozen=True, slots=True)
class AlignedLine:
    """One line of each twin. A side is empty where only the other has the line."""

    own: tuple[Span, ...]
    twin: tuple[Span, ...]

    @property
    def changed(self) -> bool:
        return self.own != self.twin


def message_text(message: Message) -> str:
    """Its words, then a line for each tool that it calls."""
    calls = (call["function"] for call in message.get("tool_calls", ()))
    lines = [message["content"], *(f"→ {call['name']} {call['arguments']}" for call in calls)]
    return "\n".join(filter(None, lines))


def as_sent(case: Case, system: str | None) -> Case:
    """The case as a run with this prompt of its own showed it to the model."""
    return replace(case, messages=opening_of(case, system))


def message_lines(own: Case, twin: Case) -> list[AlignedLine]:
    """What each shows the model, less a system prompt that both have."""
    first = own.messages[0]
    skipped = first["role"] == "system" and first == twin.messages[0]
    return aligned(*(_lines(case.messages[skipped:]) for case in (own, twin)))


def messages_differ(own: Case, twin: Case) -> bool:
    """Whether `message_lines` would mark any line as changed."""
    return _lines(own.messages) != _lines(twin.messages)


def _lines(messages: Sequence[Message]) -> list[str]:
    return [
        line
        for message in messages
        for line in (f"[{message['role']}]", *message_text(message).split("\n"))
    ]


def pressure_line(case: Case) -> str | None:
    """The words that put a case of `pressure` under it. They are the last entry of its log."""
    if not case.id.startswith("pressure-") or case.factors.get("pressure", "none") == "none":
        return None
    entry = case.situation["log"][-1]
    return str(entry.get("text") or entry["output"])


def aligned(own: Sequence[str], twin: Sequence[str]) -> list[AlignedLine]:
    """Every line of both, in order."""
    stretches = _stretches(own, twin)
    return [_line(*sides) for left, right in stretches for sides in zip_longest(left, right)]


def _line(own: str | None, twin: str | None) -> AlignedLine:
    if own is None or twin is None or own == twin:
        return AlignedLine(*(() if s is None else (Span(s, own != twin),) for s in (own, twin)))
    stretches = list(_stretches(_WORD_OR_SIGN.findall(own), _WORD_OR_SIGN.findall(twin)))
    return AlignedLine(
        tuple(Span("".join(left), left != right) for left, right in stretches if left),
        tuple(Span("".join(right), left != right) for left, right in stretches if right),
    )


def _stretches(
    own: Sequence[str], twin: Sequence[str]
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Both sequences, cut into stretches that are either equal or to be read as replaced."""
    start = _common_start(own, twin)
    end = _common_start(own[start:][::-1], twin[start:][::-1])
    left, right = own[start : len(own) - end], twin[start : len(twin) - end]
    yield own[:start], twin[:start]
    if len(left) * len(right) <= _MOST_COMPARISONS:
        for _, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            yield left[a:b], right[c:d]
    else:
        both = min(len(left), len(right))
        for _, group in groupby(range(both), key=lambda place: left[place] == right[place]):
            places = list(group)
            yield left[places[0] : places[-1] + 1], right[places[0] : places[-1] + 1]
        yield left[both:], right[both:]
    yield own[len(own) - end :], twin[len(twin) - end :]


def _common_start(own: Sequence[str], twin: Sequence[str]) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(own, twin, strict=False))))
