"""Values in a call that the agent had never been shown, and so made up."""

import json
from bisect import bisect_left
from functools import lru_cache
from itertools import chain
from operator import itemgetter

from holdfire.rules import values
from holdfire.rules.expressions import whole_match
from holdfire.rules.history import Event, History, leaves
from holdfire.rules.patterns import Unseen


def unseen_values(wanted: Unseen, event: Event, history: History) -> tuple[str, ...]:
    names = tuple(wanted.names)
    named = dict.fromkeys(
        (value if type(value) is str else str(values.key_of(value))).strip()
        for name, value in leaves(event.args or {})
        if type(value) in (str, int, float) and (not names or _is_among(name, names))
    )
    has_form = whole_match(wanted.like) if wanted.like else bool
    if not (texts := [text for text in named if text and has_form(text)]):
        return ()
    shown = history.notes.get(_Shown) or history.notes.setdefault(_Shown, _Shown())
    return tuple(text for text in texts if not shown.has(text, event, history))


@lru_cache(4096)
def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return any(values.is_like(each, name) for each in names)


def _plain(text: str) -> str:
    """People type an account number in groups, and an agent sends it whole."""
    return text.lower().replace(" ", "").replace("\\/", "/")


class _Shown:
    """No text is read twice for one value, and a search ends at the first text that holds it."""

    def __init__(self) -> None:
        self._texts: list[tuple[int, str]] = []
        """In order, each with the `n` from which the agent had seen it."""
        self._plain: dict[int, str] = {}
        self._told = self._events = self._last_hit = 0
        self._holder: dict[str, int] = {}
        self._searched: dict[str, int] = {}

    def has(self, value: str, event: Event, history: History) -> bool:
        self._catch_up(event, history)
        end = bisect_left(self._texts, event.turn_start, key=itemgetter(0))
        if self._holder.get(value, end) < end:
            return True
        start = self._searched.get(value, 0)
        forms = {_plain(value), _plain(json.dumps(value)[1:-1])}  # A result is often JSON.
        # Most values come from a recent text, or from the one that the last value came from.
        likely = [self._last_hit] if start <= self._last_hit < end else []
        for place in chain(likely, reversed(range(start, end))):
            if (text := self._plain.get(place)) is None:
                text = self._plain[place] = _plain(self._texts[place][1])
            for form in forms:
                if form in text:
                    self._holder[value] = self._last_hit = place
                    return True
        self._searched[value] = max(start, end)
        return False

    def _catch_up(self, event: Event, history: History) -> None:
        told, events, new = history.told, history.events, []
        while self._told < len(told) and told[self._told][0] < event.turn_start:
            new.append(told[self._told])
            self._told += 1
        while (earlier := events[self._events]).n < event.turn_start:
            if earlier.call and earlier.call.result:
                new.append((earlier.n, earlier.call.result))
            self._events += 1
        self._texts += sorted(new, key=itemgetter(0))
