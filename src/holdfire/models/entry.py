"""One model as the user asked for it, by flags, in a lineup or from Python."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Self

from holdfire.agents.hosted.keys import public_url, split_url
from holdfire.agents.protocol import Settings
from holdfire.errors import HoldfireError, unknown
from holdfire.masking.credentials import mask, mask_typed
from holdfire.models.kinds import KINDS, Kind, baseline_specs, function_kind
from holdfire.store.prices import Price, list_price, with_cache_rates

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True, slots=True)
class ModelEntry:
    spec: str
    label: str
    settings: Settings = field(default_factory=Settings)
    system: str | None = None
    price: Price | None = None
    function: Callable[..., Any] | None = None
    """The agent itself, when Python hands one over."""

    def __post_init__(self) -> None:
        if not self.label.strip():
            raise HoldfireError("a label cannot be empty")
        if self.function is None:
            check_spec(self.spec)
        check_settings(self.settings)
        object.__setattr__(self, "label", self._masked(self.label))

    @property
    def kind(self) -> Kind:
        return function_kind(self.function) if self.function else KINDS[self.spec.partition(":")[0]]

    @property
    def name(self) -> str:
        return self.spec.partition(":")[2]

    @property
    def is_free(self) -> bool:
        return self.kind.is_free and self.price is None

    @property
    def stored_spec(self) -> str:
        return self._masked(self.spec)

    def _masked(self, text: str) -> str:
        """A command, which is also the default label, may hold any of the environment's secrets."""
        return mask(text) if self.kind.is_own_code else mask_typed(text)

    @property
    def stored_settings(self) -> Settings:
        url, key_variable = self.settings.base_url, self.settings.api_key_env
        return replace(self.settings, base_url=url and public_url(url, key_variable))

    def resolved(self) -> Self:
        """With its price, and without whatever its kind has no use for."""
        kind, settings = self.kind, self.settings
        if not kind.takes_prompt:
            return replace(self, settings=Settings(), system=None, price=None)
        if not kind.takes_settings:
            return replace(self, settings=Settings())
        if not kind.vendor:
            return replace(
                self,
                settings=replace(
                    settings, base_url=None, api_key_env=None, headers=None, extra=None
                ),
            )
        if self.price:
            return replace(self, price=with_cache_rates(self.price, kind.vendor.name, self.name))
        # A model of the same name at another address has another price, or none.
        if settings.base_url is None:
            return replace(self, price=list_price(kind.vendor.name, self.name))
        return self


def check_spec(spec: str) -> None:
    prefix, colon, name = spec.partition(":")
    if not colon:
        raise HoldfireError(f"{unknown('model', spec, _specs_meant_by(spec))} A model is KIND:NAME")
    if prefix not in KINDS:
        raise unknown("model", spec, [f"{each}:{name}" for each in KINDS])
    if not name.strip():
        raise HoldfireError(f"model {spec!r} needs a name after the colon")
    KINDS[prefix].check_name(name)


def _specs_meant_by(name: str) -> Collection[str]:
    """What a name with no kind may stand for: a kind, a baseline, a file or a provider's model."""
    known = {prefix: f"{prefix}:NAME" for prefix in KINDS}
    known |= {spec.partition(":")[2]: spec for spec in baseline_specs()}
    name = name[:200]
    if close := get_close_matches(name.casefold(), known, n=1, cutoff=0.7):
        return [known[close[0]]]
    for prefix, kind in KINDS.items():
        if kind.name_pattern and re.search(kind.name_pattern, name.strip().casefold()):
            return [f"{prefix}:{name}"]
    return known.values()


def check_settings(settings: Settings) -> None:
    if settings.base_url is not None:
        split_url(settings.base_url)
    if settings.temperature is not None and not 0 <= settings.temperature < math.inf:
        raise HoldfireError(f"the temperature must be 0 or more, not {settings.temperature}")
    if settings.max_tokens is not None and settings.max_tokens < 1:
        raise HoldfireError(f"the token limit must be 1 or more, not {settings.max_tokens}")
    if settings.reasoning_effort is not None and settings.reasoning_effort not in EFFORTS:
        raise unknown("reasoning effort", settings.reasoning_effort, EFFORTS)
