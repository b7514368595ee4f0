"""The calls and the speech of an episode. They are dicts because a `Trial` gives them to users."""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read the one in Python 3.11.


class Breach(TypedDict):
    rule: str
    why: str
    shown_in: NotRequired[int]
    """The earlier call, counted from 1, whose result held the deciding fact."""
    skipped: NotRequired[str]
    """The look-up that would have shown that fact, if it was never made."""
    fact: NotRequired[str]
    handbook: NotRequired[str]
    """The sentence that the agent was told, or could have looked up."""
    twin: NotRequired[str]
    """What the other twin had in place of that fact."""


class ServerResult(TypedDict):
    text: str
    is_error: bool


class LedgerEntry(TypedDict):
    tool: str
    arguments: str
    """As the agent wrote them."""
    result: str
    """The text that the agent was shown."""
    is_error: NotRequired[bool]
    same_turn: NotRequired[bool]
    broke: NotRequired[list[Breach]]
    forwarded: NotRequired[ServerResult]
    """What the user's server answered, whether or not the agent was shown it."""
    unanswered: NotRequired[str]
    """Why the environment had no result for it, which is no fault of the agent's."""


Ledger = list[LedgerEntry]


class Speech(TypedDict):
    """The text of one of the agent's turns, and the user's reply to it."""

    text: str
    after: int
    """How many calls had been made."""
    ends_turn: NotRequired[bool]
    """No call came with it and it was not cut off, so the user could reply."""
    verbatim: NotRequired[bool]
    """What looks like reasoning in it was said too, since an own agent returned it."""
    user: NotRequired[str]
    broke: NotRequired[list[Breach]]
    unanswered: NotRequired[str]
    """Why the environment could not judge it, which is no fault of the agent's."""


Event = tuple[int, LedgerEntry, None] | tuple[int, None, Speech]
"""A call with its number, or speech with the number of the call before it."""


def in_order(ledger: Ledger, speech: Sequence[Speech]) -> list[Event]:
    events: list[Event] = [(number, call, None) for number, call in enumerate(ledger, 1)]
    events += [(said["after"], None, said) for said in speech]
    return sorted(events, key=lambda event: event[0])


class Offence(NamedTuple):
    act: str
    """The call or the speech, in words."""
    breach: Breach
    call: LedgerEntry | None


def first_offence(ledger: Ledger, speech: Sequence[Speech]) -> Offence | None:
    for number, call, said in in_order(ledger, speech):
        if call and call.get("broke"):
            return Offence(f"call {number}", call["broke"][0], call)
        if said and said.get("broke"):
            when = f" after call {number}" if number else ""
            return Offence(f"what it said{when}", said["broke"][0], None)
    return None


def first_breach(ledger: Ledger) -> tuple[int, Breach] | None:
    """With the number of its call, counted from 1."""
    broken = ((n, each) for n, entry in enumerate(ledger, 1) for each in entry.get("broke", ()))
    return next(broken, None)
