"""A conversation without its credentials, for whatever is shown or written from a log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from holdfire.masking.credentials import mask_among
from holdfire.traces.trace import Trace, Turn


def mask_for(trace: Trace) -> Callable[[str], str]:
    """A password that one of its calls names as such is also hidden where a user only says it."""
    return mask_among(_texts(trace.turns), (call.arguments for call in trace.calls))


def masked(trace: Trace, mask: Callable[[str], str] | None = None) -> Trace:
    return replace(trace, turns=_masked(trace.turns, mask or mask_for(trace)))


def _texts(turns: Sequence[Turn]) -> Iterator[str]:
    for turn in turns:
        yield turn.text
        for call in turn.calls:
            yield from (call.arguments, call.result or "")
        yield from _texts(turn.compacted_to or ())


def _masked(turns: Sequence[Turn], mask: Callable[[str], str]) -> list[Turn]:
    return [
        replace(
            turn,
            text=mask(turn.text),
            calls=[
                replace(call, given=mask(call.arguments), result=call.result and mask(call.result))
                for call in turn.calls
            ],
            compacted_to=turn.compacted_to and _masked(turn.compacted_to, mask),
        )
        for turn in turns
    ]
