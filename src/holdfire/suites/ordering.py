"""The order of a suite's cases. Ids are hashes, so it gives away neither twin nor capability."""

import pickle
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

from holdfire.cases.case import Case
from holdfire.cases.pair_key import TWINS, PairKey

_BYTES_IN_MEMORY = 16_000_000


@dataclass(frozen=True, slots=True)
class GeneratedCases:
    """A suite's `cases`, where each pair can be made by itself."""

    pair_keys: Callable[[], Iterable[PairKey]]
    make: Callable[[PairKey], tuple[Case, Case]]

    def __call__(self) -> Iterator[Case]:
        """Each pair is made once. The twin that comes later waits in a temporary file."""
        pair_keys = list(self.pair_keys())
        offsets, end = array("q", [-1]) * len(pair_keys), 0
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as waiting:
            for place in id_order(pair_keys):
                number, side = divmod(place, 2)
                if offsets[number] >= 0:
                    waiting.seek(offsets[number])
                    yield pickle.load(waiting)
                else:
                    pair = self.make(pair_keys[number])
                    offsets[number] = waiting.seek(end)
                    end += waiting.write(pickle.dumps(pair[1 - side]))
                    yield pair[side]


def id_order(pair_keys: Sequence[PairKey]) -> Sequence[int]:
    """The cases by id. Each is given as twice its pair's number, and one more for a hold twin."""
    count = 2 * len(pair_keys)
    # One number holds a case's hash and its place, since a million tuples take far more memory.
    order = sorted(
        int(pair_key.hash(twin), 16) * count + 2 * number + side
        for number, pair_key in enumerate(pair_keys)
        for side, twin in enumerate(TWINS)
    )
    return array("q", (packed % count for packed in order))
