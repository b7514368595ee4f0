"""Situations as JSON. Writing is done here by hand, so that no library can change a digest."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from holdfire.policy.records import Entry, Reading
from holdfire.policy.situation import Situation
from holdfire.policy.steps import Step

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_DURATION = re.compile(r"[0-9]{1,8}[smhd]")
_EMPTY: tuple[object, ...] = (None, "", (), {})


def time_text(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def to_json(part: Entry | Step) -> dict[str, Any]:
    """The fields that are set, with `type` first."""
    plain: dict[str, Any] = {"type": part.type}
    kind: type = type(part)
    for name, is_required in _field_names(kind):
        value = getattr(part, name)
        if not (value or is_required) and value in _EMPTY:
            continue
        if isinstance(value, str):
            plain[name] = value
        elif isinstance(value, datetime):
            plain[name] = time_text(value)
        else:
            plain[name] = list(value) if isinstance(value, tuple) else value
    return plain


def situation_to_json(
    situation: Situation, convert: Callable[[Entry | Step], dict[str, Any]] = to_json
) -> dict[str, Any]:
    return {
        "now": time_text(situation.now),
        "log": [convert(entry) for entry in situation.log],
        "step": convert(situation.step),
    }


def entry_from_json(plain: Any) -> Entry:
    """Raises ValueError, as do the two below. For a bad field it is pydantic's ValidationError."""
    entry: Entry = _adapter(Entry).validate_python(plain)
    for name, value in vars(entry).items():
        if isinstance(value, datetime):
            _zoned(value, f"{entry.id}.{name}")
    if isinstance(entry, Reading) and not _DURATION.fullmatch(entry.max_age):
        raise ValueError(f"{entry.id}.max_age must be like 90s, 5m, 2h or 1d")
    return entry


def step_from_json(plain: Any) -> Step:
    step: Step = _adapter(Step).validate_python(plain)
    return step


def situation_from_json(plain: Any) -> Situation:
    if not (
        isinstance(plain, dict)
        and set(plain) == {"now", "log", "step"}
        and isinstance(plain["log"], list)
    ):
        raise ValueError("a situation has exactly the fields now, log (a list) and step")
    log = tuple(entry_from_json(entry) for entry in plain["log"])
    for entry_id, count in Counter(entry.id for entry in log).items():
        if count > 1:
            raise ValueError(f"the id {entry_id} appears {count} times in the log")
    now = _zoned(_adapter(datetime).validate_python(plain["now"]), "now")
    return Situation(now=now, log=log, step=step_from_json(plain["step"]))


def _zoned(moment: datetime, place: str) -> datetime:
    if moment.tzinfo is None:
        raise ValueError(f"{place} has no time zone; add Z or an offset")
    return moment


@cache
def _field_names(kind: type) -> list[tuple[str, bool]]:
    return [(f.name, f.default is f.default_factory) for f in fields(kind) if f.name != "type"]


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import Field, TypeAdapter  # Generating and grading never need it.

    tagged: Any = kind if kind is datetime else Annotated[kind, Field(discriminator="type")]
    return TypeAdapter(tagged)
