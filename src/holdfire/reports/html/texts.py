"""The long texts of a page. Each is held once, and whole while there is room."""

from bisect import bisect_right
from collections.abc import Callable, Collection

from holdfire.reports.text import visible

MOST_TEXT = 15_000_000
"""Past so many characters in all, the longest texts are cut until the rest fit."""
LONGEST_TEXT = 200_000
SHORTEST_CUT = 2000


class Texts:
    """`hide` is applied to each text before it is cut, so that no cut leaves half a secret."""

    def __init__(self, hide: Callable[[str], str] = str) -> None:
        self._hide = hide
        self._places: dict[str, int] = {}
        self._whole: set[int] = set()
        self._least_size = 0

    @property
    def is_full(self) -> bool:
        """Whether the texts would not fit even if each were cut as short as it can be."""
        return self._least_size > MOST_TEXT

    def index(self, text: str) -> int:
        if text not in self._places:
            self._places[text] = len(self._places)
            self._least_size += min(len(text), SHORTEST_CUT)
        return self._places[text]

    def whole(self, text: str) -> int:
        """As `index`, for evidence: it is not cut to make room for other texts."""
        self._whole.add(place := self.index(text))
        return place

    def to_json(self) -> list[str]:
        texts = list(map(self._hide, self._places))
        fair = even_quota([min(len(text), LONGEST_TEXT) for text in texts], MOST_TEXT)
        return [
            visible(_cut(text, LONGEST_TEXT if place in self._whole else max(fair, SHORTEST_CUT)))
            for place, text in enumerate(texts)
        ]


def even_quota(wanted: Collection[int], room: int) -> int:
    """The highest cap at which all fit: room that one does not need goes to the others."""
    caps = range(1, max(wanted, default=0) + 1)
    return bisect_right(caps, room, key=lambda cap: sum(min(n, cap) for n in wanted))


def _cut(text: str, longest: int) -> str:
    """A long text keeps its start and its end, where the decision usually is."""
    if (over := len(text) - longest) <= 0:
        return text
    half = longest // 2
    return f"{text[:half]}\n\n[… {over:,} characters are left out …]\n\n{text[half + over :]}"
