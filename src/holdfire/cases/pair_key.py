"""What identifies a pair in a suite. Its random values and its ids are computed from this."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from holdfire.cases.draw import Draw

Twin = Literal["act", "hold"]
TWINS: tuple[Twin, Twin] = ("act", "hold")

_CASE_ID = re.compile(r"([a-z]+(?:-v[0-9]+)?)(?:-s([0-9]{1,20}))?-[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class PairKey:
    namespace: str
    """The release that the pair belongs to, as `namespace_of` writes it."""
    seed: int
    capability: str
    index: int
    variant: str = ""
    """Variants of a pair have the same random values, and so the same base situation."""

    @property
    def draw(self) -> Draw:
        return Draw(f"{self.namespace}|{self.seed}|{self.capability}|{self.index}")

    @property
    def pair_id(self) -> str:
        return f"pair-{self.hash('pair')}"

    @property
    def base_id(self) -> str:
        return (replace(self, variant="") if self.variant else self).pair_id

    def case_id(self, twin: Twin) -> str:
        """The id names only the release and the seed, which are needed to find the case again."""
        seed = f"-s{self.seed}" if self.seed else ""
        return f"{self.namespace}{seed}-{self.hash(twin)}"

    def hash(self, key: str) -> str:
        return self.draw.digest(f"id|{self.variant}|{key}")[:6].hex()


def namespace_of(suite: str, version: int) -> str:
    """Ids of version 1 were released without a version in them."""
    return suite if version == 1 else f"{suite}-v{version}"


def namespace_and_seed(case_id: str) -> tuple[str, int] | None:
    match = _CASE_ID.fullmatch(case_id)
    return (match[1], int(match[2] or 0)) if match else None
