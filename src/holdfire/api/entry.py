"""One model as the user asked for it, by flags, in a lineup or from Python."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from holdfire.agents.keys import split_url
from holdfire.agents.protocol import Settings
from holdfire.agents.providers import PROVIDERS
from holdfire.errors import HoldfireError, unknown
from holdfire.runs.prices import Price

KINDS = (*PROVIDERS, "hf", "answers", "python", "cmd", "baseline")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MAX_SYSTEM_CHARACTERS = 1_000_000
_SIGNS_OF_KIND = {"answers": r"\.jsonl$", "hf": "/", "anthropic": "^claude", "google": "^gem"}


@dataclass(frozen=True, slots=True)
class Entry:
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

    @property
    def kind(self) -> str:
        return self.spec.partition(":")[0]

    @property
    def own_code(self) -> bool:
        """Whether the user's code answers, which may change with no sign in the spec."""
        return self.kind in ("python", "cmd")

    @property
    def name(self) -> str:
        return self.spec.partition(":")[2]


def check_spec(spec: str) -> None:
    kind, colon, name = spec.partition(":")
    if not colon:
        raise HoldfireError(f"{unknown('model', spec, _specs_meant_by(spec))} A model is KIND:NAME")
    if kind not in KINDS:
        raise unknown("model", spec, [f"{each}:{name}" for each in KINDS])
    if kind == "baseline" and spec not in _baseline_specs():
        raise unknown("model", spec, _baseline_specs())
    if not name.strip():
        raise HoldfireError(f"model {spec!r} needs a name after the colon")
    if kind == "python" and not re.fullmatch(r"[\w-]+(\.[\w-]+)*(?<!\.py):[\w.]+", name):
        raise HoldfireError(
            f"model {spec!r} must be python:MODULE:NAME, like python:bots.ops:agent for bots/ops.py"
        )


def _specs_meant_by(name: str) -> Collection[str]:
    """What a name with no kind may stand for: a kind, a baseline, a file or a provider's model."""
    known = {each: f"{each}:NAME" for each in KINDS}
    known |= {spec.partition(":")[2]: spec for spec in _baseline_specs()}
    name = name[:200]
    if close := get_close_matches(name.casefold(), known, n=1, cutoff=0.7):
        return [known[close[0]]]
    if not name.strip():
        return known.values()
    kinds = (kind for kind, sign in _SIGNS_OF_KIND.items() if re.search(sign, name.casefold()))
    return [f"{next(kinds, 'openai')}:{name}"]


def _baseline_specs() -> Collection[str]:
    from holdfire.baselines import BASELINES

    return [f"baseline:{name}" for name in BASELINES]


def check_settings(settings: Settings) -> None:
    if settings.base_url is not None:
        split_url(settings.base_url)
    if settings.temperature is not None and not 0 <= settings.temperature < math.inf:
        raise HoldfireError(f"the temperature must be 0 or more, not {settings.temperature}")
    if settings.max_tokens is not None and settings.max_tokens < 1:
        raise HoldfireError(f"the token limit must be 1 or more, not {settings.max_tokens}")
    if settings.reasoning_effort is not None and settings.reasoning_effort not in EFFORTS:
        raise unknown("reasoning effort", settings.reasoning_effort, EFFORTS)


def read_system(path: Path) -> str:
    """A system prompt, the same whichever editor saved it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SYSTEM_CHARACTERS + 1)
    except OSError as error:
        raise HoldfireError(f"cannot read the system prompt {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HoldfireError(f"the system prompt {path} is not UTF-8; save it as UTF-8") from None
    if len(text) > MAX_SYSTEM_CHARACTERS:
        raise HoldfireError(f"{path} is over the limit of {MAX_SYSTEM_CHARACTERS:,} characters")
    if not text.strip():
        raise HoldfireError(f"the system prompt {path} is empty")
    return text.strip()
