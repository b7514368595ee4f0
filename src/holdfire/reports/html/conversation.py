"""A conversation as the events that static/conversation.js draws: a log's, or an episode's.

A message has `role` and `text`. A call has `call`, its number from 1, with `tool`, `args` and
`result`, and may have `failed`, and `with`: the first call of the same turn. Texts are indexes.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from holdfire.episodes.ledger import Breach, in_order
from holdfire.reports.html.texts import Texts
from holdfire.reports.incident import broke, deciding_call
from holdfire.reports.text import one_line
from holdfire.store.trial import Trial
from holdfire.traces.trace import Trace

Event = dict[str, Any]


def log_events(trace: Trace, texts: Texts) -> Iterator[Event]:
    """A message also has `turn`, its index in the trace."""
    number = 0
    for place, turn in enumerate(trace.turns):
        if turn.text.strip():
            yield {"turn": place, "role": turn.role, "text": texts.index(turn.text)}
        first = number + 1
        for number, call in enumerate(turn.calls, first):
            parts = call.name, call.arguments, call.result
            yield _call(number, first, *parts, call.is_error, texts.index)


def episode_events(trial: Trial, texts: Texts) -> Iterator[Event]:
    """An event that broke a rule, or that showed the deciding fact, also has `mark`."""
    deciding, first = deciding_call(trial), 1
    for number, call, said in in_order(trial.calls or [], trial.speech or ()):
        if call:
            first = first if call.get("same_turn") else number
            mark = _mark(call.get("broke", ()), is_deciding=number == deciding)
            parts = call["tool"], call["arguments"], call["result"], call.get("is_error", False)
            yield _call(number, first, *parts, texts.whole if mark else texts.index) | mark
        elif said:
            mark = _mark(said.get("broke", ()))
            index = texts.whole if mark else texts.index
            yield {"role": "assistant", "text": index(said["text"])} | mark
            if "user" in said:
                yield {"role": "user", "text": texts.index(said["user"])}


def _call(
    number: int,
    first: int,
    tool: str,
    arguments: str,
    result: str | None,
    failed: bool,
    index: Callable[[str], int],
) -> Event:
    return {
        "call": number,
        "tool": index(tool),
        "args": index(arguments),
        "result": None if result is None else index(result),
        **({"failed": True} if failed else {}),
        **({"with": first} if first < number else {}),
    }


def _mark(broken: Sequence[Breach], *, is_deciding: bool = False) -> Event:
    notes = [one_line(f"It {broke(breach)}") for breach in broken]
    notes += ["This result held the deciding fact."] if is_deciding else []
    return {"mark": {"kind": "broke" if broken else "deciding", "notes": notes}} if notes else {}
