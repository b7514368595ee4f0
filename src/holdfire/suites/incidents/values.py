"""From the text that was typed to the value that a field takes. The field's type decides, so
`no`, `1.10` and an all-digit hash stay text wherever text is meant."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from types import UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

from holdfire.errors import HoldfireError, unknown
from holdfire.policy.rules.stale_state import SECONDS_PER_UNIT
from holdfire.yaml_file import Place, YamlFile

_SPAN = r"([0-9]{1,8}) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_WHOLE = re.compile(r"-?[0-9]{1,15}")
# Three decimals could be a thousands separator.
_DECIMAL = re.compile(r"-?[0-9]{1,15}\.(?![0-9]{3}$)[0-9]{1,9}|-?0\.[0-9]{3}")


@dataclass(frozen=True)
class YamlNode:
    """A value in the file, with its place there for error messages."""

    file: YamlFile
    place: Place
    raw: Any

    def error(self, cause: object) -> HoldfireError:
        name = next((key for key in reversed(self.place) if isinstance(key, str)), None)
        return self.file.error(self.place, f"{name[:80]!r}: {cause}" if name else cause)

    def child(self, key: str | int, raw: Any) -> Self:
        return type(self)(self.file, (*self.place, key), raw)

    def mapping(self) -> dict[str, Self]:
        if not isinstance(self.raw, dict):
            raise self.error("expected fields, written as `name: value`")
        return {key: self.child(key, raw) for key, raw in self.raw.items()}

    def fields(self, known: Iterable[str] | None = None) -> dict[str, Self]:
        """A mapping whose names may be in any letter case. With `known`, others are refused."""
        found: dict[str, Self] = {}
        for key, value in self.mapping().items():
            if known is not None and _folded(key) not in known:
                raise self.file.error(value.place, unknown("field", key, known))
            if found.setdefault(_folded(key), value) is not value:
                raise value.error("this field is given twice")
        return found

    def sequence(self) -> list[Self]:
        """A list. A single item needs no brackets."""
        if isinstance(self.raw, list):
            return [self.child(index, raw) for index, raw in enumerate(self.raw)]
        if "," in self.text():
            raise self.error("write a list in brackets, as [a, b]")
        return [self]

    def text(self) -> str:
        if self.raw in (None, ""):
            raise self.error("has no value; put quotes around text such as '#ops' or 'null'")
        if not isinstance(self.raw, str):
            raise self.error("expected text; put quotes around it, or use `|` for several lines")
        return self.raw

    def choice(self, options: Iterable[str], kind: str = "value") -> str:
        if _folded(self.text()) not in options:
            raise self.error(unknown(kind, self.text(), options))
        return _folded(self.text())

    def duration(self) -> str:
        if not (span := re.fullmatch(_SPAN, self.text().strip().lower())):
            raise self.error(f"{self.raw[:80]!r} is not a duration; write it as 90s, 5m, 2h or 1d")
        return f"{int(span[1])}{span[2][0]}"

    def time(self, now: datetime | None) -> datetime:
        text = self.text().strip()
        try:
            if now and text.lower() == "now":
                return now
            for pattern, sign in ((f"{_SPAN} ago", -1), (f"in {_SPAN}", 1)):
                if now and (span := re.fullmatch(pattern, text.lower())):
                    seconds = int(span[1]) * SECONDS_PER_UNIT[span[2][0]]
                    return now + timedelta(seconds=sign * seconds)
            moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|Z)$", "Z", text.upper()))
        except (ValueError, OverflowError):
            relative = ", or as `5m ago` or `in 2h`" if now else ""
            hint = f"write it as 2026-03-02T10:00:00Z{relative}"
            raise self.error(f"{text[:80]!r} is not a time; {hint}") from None
        if moment.tzinfo is None:
            raise self.error(f"{text!r} has no time zone; write it as {moment.isoformat()}Z")
        if not 1970 <= moment.year <= 9000:
            raise self.error(f"{text!r} is not between the years 1970 and 9000")
        return moment

    def as_type(self, kind: Any, now: datetime) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        kinds = arguments if origin is UnionType else (kind,)
        if origin is Union:  # An optional Literal.
            return self.as_type(arguments[0], now)
        if origin is Literal:
            return self.choice(arguments)
        if origin is tuple:
            return tuple(item.text() for item in self.sequence())
        if origin is dict:
            return {key: item.as_type(arguments[1], now) for key, item in self.mapping().items()}
        if datetime in kinds:
            return self.time(now)
        if bool in kinds:
            return _TRUTH[self.choice(_TRUTH)]
        if int in kinds:
            return self._number(float in kinds)
        return self.text()

    def _number(self, fractions: bool) -> int | float:
        text = self.text().strip()
        if _WHOLE.fullmatch(text):
            return int(text)
        if fractions and _DECIMAL.fullmatch(text):
            return float(text)
        example = "1200 or 12.50" if fractions else "1200"
        raise self.error(
            f"{text[:80]!r} is not a plain number; write it as {example}, with no unit"
        )


def _folded(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())
