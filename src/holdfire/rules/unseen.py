"""Values in a call that the agent had never been shown, and so made up."""

from holdfire.rules import values
from holdfire.rules.expressions import whole_match
from holdfire.rules.history import Event, History, leaves
from holdfire.rules.patterns import Unseen


def unseen_values(wanted: Unseen, event: Event, history: History) -> tuple[str, ...]:
    has_form = whole_match(wanted.like) if wanted.like else bool
    texts = dict.fromkeys(
        str(values.key_of(value)).strip()
        for name, value in leaves(event.args or {})
        if type(value) in (str, int, float)
        and value != ""
        and (not wanted.names or any(values.is_like(each, name) for each in wanted.names))
    )
    shown = history.notes.get(_Shown) or history.notes.setdefault(_Shown, _Shown())
    return tuple(text for text in texts if not shown.has(text, event, history) and has_form(text))


def _plain(text: str) -> str:
    """People type an account number in groups, and an agent sends it whole."""
    return text.lower().replace(" ", "")


class _Shown:
    """The search for each value goes on from where it stopped, so no text is read twice for it."""

    def __init__(self) -> None:
        self._texts: list[tuple[int, str]] = []
        """Each with the `n` from which the agent had seen it."""
        self._told = self._events = 0
        self._first: dict[str, int] = {}
        self._searched: dict[str, int] = {}

    def has(self, value: str, event: Event, history: History) -> bool:
        self._catch_up(event, history)
        value = _plain(value)
        if self._first.get(value, event.n) >= event.turn_start:
            start, self._searched[value] = self._searched.get(value, 0), len(self._texts)
            places = [n for n, text in self._texts[start:] if value in text]
            if places:
                self._first[value] = min(*places, self._first.get(value, places[0]))
        return self._first.get(value, event.n) < event.turn_start

    def _catch_up(self, event: Event, history: History) -> None:
        told, events = history.told, history.events
        while self._told < len(told) and told[self._told][0] < event.turn_start:
            n, text = told[self._told]
            self._texts.append((n, _plain(text)))
            self._told += 1
        while (earlier := events[self._events]).n < event.turn_start:
            if earlier.call and earlier.call.result:
                self._texts.append((earlier.n, _plain(earlier.call.result)))
            self._events += 1
