"""A model's span repeats the tools and the history of the one before it. Each is read only once."""

from collections.abc import Callable
from functools import cache
from itertools import filterfalse
from typing import Any, NamedTuple

from holdfire.traces.formats.spans import Span, listed, numbered, parsed

_Fields = dict[str, Any]


class _FlatHistory(NamedTuple):
    fields: _Fields
    last: int
    """The number in the keys of its last message."""
    messages: list[Any]


_NOTHING = _FlatHistory({}, -1, [])


class Repeats:
    """For the spans of one file, in order of time. What it gives must not be changed."""

    def __init__(self) -> None:
        self._parsed = cache(parsed)
        self._texts: dict[str, tuple[str, list[Any]]] = {}
        self._flat: dict[tuple[str, str], _FlatHistory] = {}

    def constant(self, value: Any) -> Any:
        """An attribute that seldom changes, parsed."""
        return self._parsed(value) if isinstance(value, str) else value

    def json_history(self, span: Span, key: str) -> Any:
        """The messages in an attribute that holds them all."""
        if not isinstance(text := span.attributes.get(key), str):
            return text
        opening, earlier = self._texts.get(span.trace, ("", []))
        more = parsed(f"[{text[len(opening) :]}") if earlier and text.startswith(opening) else None
        messages = earlier + more if more and isinstance(more, list) else parsed(text)
        if isinstance(messages, list) and text.endswith("]"):
            self._texts[span.trace] = f"{text[:-1]},", messages
        return messages

    def flat_history(
        self, span: Span, prefix: str, read: Callable[[list[_Fields]], list[Any]]
    ) -> tuple[list[Any], _Fields]:
        """The messages that have a key for each field, and the attributes that are not repeated."""
        fields = span.attributes
        if prefix[:-1] in fields:
            return read(listed(fields, prefix)), fields
        earlier = self._flat.get((span.trace, prefix), _NOTHING)
        new = {key: fields[key] for key in filterfalse(earlier.fields.__contains__, fields)}
        items = numbered(new, prefix)
        is_repeated = earlier.fields.items() <= fields.items()
        if not is_repeated or any(number <= earlier.last for number in items):
            earlier, new, items = _NOTHING, fields, numbered(fields, prefix)
        messages = earlier.messages + read(list(items.values()))
        own = {key: value for key, value in new.items() if key.startswith(prefix)}
        last = max(items, default=earlier.last)
        self._flat[span.trace, prefix] = _FlatHistory(earlier.fields | own, last, messages)
        return messages, new
