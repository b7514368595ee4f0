"""A release: one version of a generated suite, which makes its cases for any seed and size."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Self

from holdfire.cases.case import Case
from holdfire.cases.pair_key import PairKey, namespace_of
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites.ordering import GeneratedCases
from holdfire.suites.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Release:
    name: str
    version: int = 1
    per_capability: int
    families: Mapping[str, tuple[Any, ...]]
    """For each capability. Pair number `i` is of family number `i % len(families)`."""
    make: Callable[[PairKey, Any, bool], tuple[Case, Case]]
    """Writes the act twin and the hold twin in this release's wording. It is given the families
    of the pair's capability, and whether the agent is told the rules."""
    environment: str | None = None
    """What its episodes are played in. A suite of decision cases has none."""
    name_of: Callable[[Any], str] = attrgetter("__name__")
    """The name of a family, as its cases give it."""
    variants: tuple[str, ...] = ("",)
    """Each base pair appears once as each of these."""
    part_of: "Release | None" = None
    """The release whose first pairs these are, under the same ids."""

    @property
    def spec(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def namespace(self) -> str:
        return self.part_of.namespace if self.part_of else namespace_of(self.name, self.version)

    @cached_property
    def family_places(self) -> dict[str, tuple[str, list[int]]]:
        """For each family's name, its capability and its places in that capability's list."""
        places: dict[str, tuple[str, list[int]]] = {}
        for capability, families in self.families.items():
            for place, family in enumerate(families):
                places.setdefault(self.name_of(family), (capability, []))[1].append(place)
        return places

    def family_of(self, pair_key: PairKey) -> str:
        families = self.families[pair_key.capability]
        return self.name_of(families[pair_key.index % len(families)])

    def family_key(self, seed: int, family: str, number: int, variant: str) -> PairKey:
        """The family's pair of this number, counted from 0, as a large enough suite holds it."""
        capability, places = self.family_places[family]
        rounds, turn = divmod(number, len(places))
        index = rounds * len(self.families[capability]) + places[turn]
        return PairKey(self.namespace, seed, capability, index, variant)

    def successor(self, **added: Iterable[Any]) -> Self:
        """The next version, with families added to the capabilities named.

        Its default size grows if that is needed to reach every family.
        """
        families = {**self.families, **{key: (*self.families[key], *added[key]) for key in added}}
        size = max(self.per_capability, *(2 * len(turns) for turns in families.values()))
        return replace(
            self, version=self.version + 1, families=families, per_capability=size, part_of=None
        )

    def pair(self, pair_key: PairKey, policy: bool) -> tuple[Case, Case]:
        return self.make(pair_key, self.families[pair_key.capability], policy)

    def pair_keys(
        self, seed: int = 0, pairs: int | None = None, capabilities: Iterable[str] = CAPABILITIES
    ) -> Iterator[PairKey]:
        """The first `pairs` base pairs of each capability; by default, those of the release."""
        namespace = self.namespace
        for index in range(pairs or self.per_capability // 2):
            for capability in capabilities:
                for variant in self.variants:
                    yield PairKey(namespace, seed, capability, index, variant)

    def suite(
        self, seed: int, per_capability: int | None, capability: str | None, policy: bool
    ) -> Suite:
        size = per_capability or self.per_capability
        capabilities = (capability,) if capability else CAPABILITIES
        make = partial(self.pair, policy=policy)

        def by_family() -> list[PairKey]:
            """Pairs are made faster when those of a family come together."""
            return sorted(self.pair_keys(seed, size // 2, capabilities), key=self.family_of)

        return Suite(
            self.name,
            self.version,
            size * len(capabilities) * len(self.variants),
            GeneratedCases(by_family, make),
            policy=policy,
            live=self.environment is not None,
            seed=seed,
            per_capability=size,
            capability=capability,
        )
