"""A strict reader of the YAML that users write: lineups, case files and scenario files.

By default every scalar stays the text that was typed, so `no`, `1.10` and an all-digit hash never
change on the way in. Only an empty value, `~` or `null` without quotes becomes None.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from holdfire.errors import HoldfireError

MAX_BYTES = 4_000_000
MAX_DEPTH = 32
MAX_VALUES = 500_000
"""Counted with every alias written out, so that a few aliases cannot stand for billions."""

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_NULLS = ("", "~", "null", "Null", "NULL")
_PASTED = {"```": "remove the Markdown fence", "\xa0": "a no-break space stands for a space"}
_TRUTHS = ("true", "True", "TRUE", "false", "False", "FALSE")
_WHOLE = re.compile(r"[-+]?[0-9]{1,99}|0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}")
_FRACTION = re.compile(r"[-+]?(\.[0-9]+|[0-9]{1,99}(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NO_COLON = re.compile(r"\s*[,}]")
_TIGHT_COMMENT = re.compile(r"[ \t]+(#[^\s#][^\r\n]*)")
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True, slots=True)
class YamlFile:
    path: Path
    data: Any
    """Dicts, lists and scalars. An alias is a copy, so changing one value changes no other."""
    lines: dict[Place, int]
    cut_value: HoldfireError | None = None
    """The first value that may have lost its end, which a pattern would then silently miss."""

    def line(self, place: Sequence[str | int]) -> int:
        """The line of a value, or of the nearest value around it if there is none at `place`."""
        around = (tuple(place[:length]) for length in range(len(place), -1, -1))
        return next((self.lines[each] for each in around if each in self.lines), 1)

    def error(self, place: Sequence[str | int], cause: object) -> HoldfireError:
        return _error(self.path, self.line(place), cause)


def typed_scalar(text: str) -> Any:
    """What YAML 1.2 makes of a value without quotes. One that JSON cannot hold stays text."""
    if _WHOLE.fullmatch(text):
        return int(text, 0 if text[1:2] in ("o", "x") else 10)
    if _FRACTION.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text.lower() == "true" if text in _TRUTHS else text


def read_yaml(path: Path, scalar: Callable[[str], Any] = str) -> YamlFile:
    """`scalar` reads each value that has no quotes."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise HoldfireError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise HoldfireError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
    try:
        return _Reader(path, raw, scalar).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = error.context_mark and f" {error.context} from line {error.context_mark.line + 1}"
        text = b"".join(raw.splitlines()[max(line - 2, 0) : line])  # It may notice a line late.
        pasted = (cause for sign, cause in _PASTED.items() if sign.encode() in text)
        cause = next(pasted, f"{error.problem}{begun or ''}")
        raise _error(path, line, f"not valid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = raw.count(b"\n", 0, error.position) + 1
        raise _error(path, line, f"{error.reason}; save the file as UTF-8 text") from None


def _error(path: Path, line: int, cause: object) -> HoldfireError:
    return HoldfireError(f"{path}, line {line}: {cause}")


class _Reader:
    """Builds values from the parser's events, so that a limit stops it as soon as it is passed."""

    def __init__(self, path: Path, raw: bytes, scalar: Callable[[str], Any]) -> None:
        self.scalar = scalar
        self.path = path
        self.events = yaml.parse(raw, _PARSER)
        self.text = raw.decode(json.detect_encoding(raw), "replace")
        self.lines: dict[Place, int] = {}
        self.anchors: dict[str, Any] = {}
        self.values = 0
        self.cut_value: HoldfireError | None = None

    def document(self) -> YamlFile:
        data = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if data is None:
                    data = self._value(event, ())
                elif getattr(event, "value", None) != "":
                    raise self._refuse(event, "a second document begins; remove the '---'")
        return YamlFile(self.path, data, self.lines, self.cut_value)

    def _value(self, event: Any, place: Place) -> Any:
        self.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._refuse(event, f"*{event.anchor} names no value that ends before it")
            return self._copy(self.anchors[event.anchor], len(place), event)
        self._count(len(place), event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(event, f"tags are not read: put quotes around {event.tag!r}")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            if event.implicit[0]:
                self._check_is_whole(event)
                value = None if value in _NULLS else self.scalar(value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, n)) for n, item in enumerate(self._until_end())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key in self._until_end():
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, "a key must be plain text")
            inner = (*place, key.value)
            if key.value in entries:
                raise self._refuse(key, f"{key.value!r} is already on line {self.lines[inner]}")
            self.lines[inner] = line
            if self._followed_by(key, _NO_COLON):
                cause = f"{key.value[:80]!r} has no `:`; put quotes around text that has a comma"
                self.cut_value = self._refuse(key, cause)
            entries[key.value] = self._value(next(self.events), inner)
        merged = entries.pop("<<", [])
        layers = [entries, *(merged if isinstance(merged, list) else [merged])]
        if not all(isinstance(layer, dict) for layer in layers):
            raise _error(self.path, self.lines[(*place, "<<")], "'<<' merges only mappings")
        return {key: value for layer in reversed(layers) for key, value in layer.items()}

    def _check_is_whole(self, scalar: Any) -> None:
        if comment := self._followed_by(scalar, _TIGHT_COMMENT):
            self.cut_value = self._refuse(
                scalar,
                f"YAML reads {comment[1][:80]!r} as a comment; put quotes around the value, or a "
                "space after the # of a real comment",
            )

    def _followed_by(self, scalar: Any, sign: re.Pattern[str]) -> re.Match[str] | None:
        return None if self.cut_value else sign.match(self.text, scalar.end_mark.index)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _copy(self, value: Any, depth: int, alias: Any) -> Any:
        self._count(depth, alias)
        if isinstance(value, dict):
            return {key: self._copy(item, depth + 1, alias) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(item, depth + 1, alias) for item in value]
        self.values += len(str(value)) // 100  # Long text costs as much as many short values.
        return value

    def _count(self, depth: int, event: Any) -> None:
        self.values += 1
        if depth > MAX_DEPTH:
            raise self._refuse(event, f"nesting is over the limit of {MAX_DEPTH} levels")
        if self.values > MAX_VALUES:
            raise self._refuse(event, f"over the limit of {MAX_VALUES:,} values, aliases included")

    def _refuse(self, event: Any, cause: str) -> HoldfireError:
        return _error(self.path, event.start_mark.line + 1, cause)
