"""What a run was asked to do: the content of `run.json`."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from holdfire.agents.protocol import Settings
from holdfire.masking.credentials import credential_values, mask, other_keys
from holdfire.masking.scrubbing import HIDDEN, hide_within, secrets_in_environment
from holdfire.store.gate_result import GateResult
from holdfire.store.prices import Price
from holdfire.typed_json import typed
from holdfire.version import __version__

FORMAT_VERSION = 1
MAX_REPEATS = 100_000


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    format_version: int = FORMAT_VERSION
    holdfire_version: str = __version__
    label: str
    model: str
    suite: str
    suite_version: int | None = None
    suite_sha256: str
    seed: int | None = None
    per_capability: int | None = None
    capability: str | None = None
    families: tuple[str, ...] | None = None
    per_family: int | None = None
    policy: bool = True
    live: bool = False
    subset: bool = False
    """The run holds only the cases that were started, not the whole suite."""
    hunt: bool = False
    """Its cases were chosen to be failed, so it has no score."""
    hunt_from: str | None = None
    """A digest of the earlier failures that the hunt started from."""
    repeats: int = 1
    cases: int
    settings: Settings = field(default_factory=Settings)
    """Credentials are removed from the base URL before it is stored."""
    system: str | None = None
    price: Price | None = None
    started: str = field(default_factory=_now)
    """ISO 8601 in UTC, so it sorts as text."""
    grader: str = ""
    """A digest of the code that gave the verdicts."""
    gate: GateResult | None = None
    """Read it as `Summary.gate`, which checks that it is up to date."""

    def __post_init__(self) -> None:
        """The user's own text may hold a key, which is sent but never stored."""
        secrets = other_keys(f"{self.system}\n{self.settings.extra}") | secrets_in_environment()
        system, extra = hide_within([self.system, self.settings.extra], secrets)
        extra = hide_within(extra, dict.fromkeys(credential_values(str(extra)), HIDDEN))
        object.__setattr__(self, "settings", replace(self.settings, extra=extra))
        object.__setattr__(self, "system", system and mask(system))

    @property
    def scripted(self) -> bool:
        """Whether a scripted baseline gave the answers, rather than a model."""
        return self.model.startswith("baseline:")

    def to_text(self) -> str:
        fields = {k: v for k, v in asdict(self).items() if v or k not in _LEFT_OUT_WHEN_UNSET}
        for name in ("headers", "extra", "system_as_user"):
            if fields["settings"][name] is None:
                del fields["settings"][name]
        return json.dumps(fields, indent=2) + "\n"

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Raises ValueError, naming the field that is wrong."""
        if isinstance(version := stored.get("format_version"), int) and version > FORMAT_VERSION:
            raise ValueError(
                f"its format_version is {version}, and this holdfire reads up to "
                f"{FORMAT_VERSION}: upgrade holdfire"
            )
        info = typed(cls, stored)
        if not 1 <= info.repeats <= MAX_REPEATS:
            raise ValueError(f"the field 'repeats' must be from 1 to {MAX_REPEATS:,}")
        try:
            datetime.fromisoformat(stored["started"]).astimezone(UTC)
        except (KeyError, ValueError, OverflowError):
            raise ValueError("the field 'started' must be a time in ISO 8601") from None
        return info

    def differences(self, wanted: "RunInfo") -> Iterator[str]:
        """Each way in which `wanted` would ask something other than this run did."""
        old, new = self._what_is_asked(), wanted._what_is_asked()
        changed = [name for name in old if old[name] != new[name]]
        for name in changed:
            if name == "system":
                yield "the system prompt differs"
            elif changed == ["suite_sha256"]:
                yield "the cases have changed"
            elif name != "suite_sha256":
                yield f"{name} was {_shown(old[name])} and is now {_shown(new[name])}"

    def _what_is_asked(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _ASKED}
        if self.subset:
            own["suite_sha256"] = None  # It changes with each case that is added.
        settings = asdict(self.settings)
        # Another key or header for the same address asks the same thing.
        del settings["api_key_env"], settings["headers"]
        return own | settings


_LEFT_OUT_WHEN_UNSET = ("families", "per_family", "hunt", "hunt_from", "gate")
_ASKED = (
    *("label", "model", "suite", "suite_version", "suite_sha256", "seed", "per_capability"),
    *("capability", "policy", "subset", "repeats", "system"),
    *("families", "per_family", "hunt", "hunt_from"),
)


def _shown(value: object) -> str:
    return "not set" if value is None else repr(value)
