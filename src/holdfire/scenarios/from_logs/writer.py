"""A scenario as data, and the files that it is written to."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import Any

import yaml

from holdfire.errors import HoldfireError
from holdfire.masking.credentials import mask, other_keys
from holdfire.masking.scrubbing import hide, secrets_in_environment
from holdfire.yaml_file import MAX_BYTES, typed_scalar

Fields = dict[str, Any]
"""A field whose value is None or an empty list is not written."""

BULK_FOLDER = "recorded"

_WIDTH = 100
_ONE_LINE = 2**30


@dataclass(frozen=True, slots=True)
class Noted:
    """A field's value or a list's entry, with a comment above it."""

    comment: str
    value: Any
    is_off: bool = False
    """It is written as a comment too, for the user to take up."""


@dataclass(frozen=True, slots=True)
class Bulk:
    """Data too long to read in the scenario. In a folder, it gets a file of its own."""

    name: str
    data: list[Any]


BLANK = object()
"""A value left for the user to write. Until they do, the file is refused."""


class TooLargeError(HoldfireError):
    def __init__(self) -> None:
        super().__init__(f"the scenario would be over the limit of {MAX_BYTES:,} bytes")


def slug(text: str) -> str:
    """For an id or a file's name."""
    return "-".join(re.findall(r"\w+", mask(text).lower()))[:60]


def as_text(scenario: Noted) -> bytes:
    """One file that holds everything."""
    [text] = _checked({"": _text(scenario, lambda bulk: None)}).values()
    return text


def as_files(scenario: Noted) -> dict[str, bytes]:
    """By their paths in a folder, with the scenario's own file last."""
    files = {}

    def file_for(bulk: Bulk) -> str:
        text = json.dumps(bulk.data, indent=2, ensure_ascii=False) + "\n"
        # Named after its content, so that scenarios can share it and none finds another's there.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
        files[name := f"{BULK_FOLDER}/{bulk.name}-{digest}.json"] = text
        return name

    text = _text(scenario, file_for)
    return _checked(files | {f"{scenario.value['id']}.yaml": text})


def save(files: dict[str, bytes], folder: Path) -> bool:
    """False, with nothing written, if the scenario's file exists. No file is overwritten."""
    if (folder / list(files)[-1]).exists():
        return False
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(content)
    return True


def _checked(texts: dict[str, str]) -> dict[str, bytes]:
    """Keys are hidden here too, since a tool's name or description may hold one."""
    keys = other_keys("\n".join(texts.values())) | secrets_in_environment()
    # Half a character, which JSON allows, has no form in UTF-8.
    files = {name: hide(text, keys).encode(errors="replace") for name, text in texts.items()}
    if sum(map(len, files.values())) > MAX_BYTES:
        raise TooLargeError
    return files


_FileFor = Callable[[Bulk], str | None]


def _text(scenario: Noted, file_for: _FileFor) -> str:
    fields = _block(scenario.value, 2, file_for)
    return "\n".join([*_comment(scenario.comment, 0), *_as_entry(fields), ""])


def _block(value: Fields | list[Any], depth: int, file_for: _FileFor) -> list[str]:
    entries = value.items() if isinstance(value, dict) else ((None, each) for each in value)
    lines: list[str] = []
    for key, entry in entries:
        noted = entry if isinstance(entry, Noted) else Noted("", entry)
        if noted.value not in (None, []):
            own = _entry(key, noted.value, depth, file_for)
            lines += _comment(noted.comment, depth)
            lines += [f"# {line}" for line in own] if noted.is_off else own
    return lines


def _entry(key: str | None, value: Any, depth: int, file_for: _FileFor) -> list[str]:
    """A field, or with no key a list's entry: on one line if it fits, and otherwise on several."""
    head = "-" if key is None else f"{key}:"
    if value is BLANK:
        return [head]
    if isinstance(value, Bulk):
        if name := file_for(value):
            return [f"{head} {name}"]
        return [head, *_indented(_dump(value.data, False, _WIDTH - depth).split("\n"))]
    # Arguments and results are the log's own data, in which an empty value must stay.
    is_data = key in ("with", "returns", "error") or not isinstance(value, dict | list)
    if is_data:
        return [f"{head} {_flow(value)}"]
    if _is_plain(value) and len(line := f"{head} {_flow(value)}") + depth <= _WIDTH:
        return [line]
    if key is None:
        return _as_entry(_block(value, depth + 2, file_for))
    return [head, *_indented(_block(value, depth + 2, file_for))]


def _is_plain(value: Any) -> bool:
    """Whether it holds no comment and nothing to leave out, so that one line can hold it."""
    if isinstance(value, list):
        return bool(value) and all(map(_is_plain, value))
    if isinstance(value, dict):
        return all(key == "with" or _is_plain(each) for key, each in value.items())
    return isinstance(value, str | int | float)


def _as_entry(lines: list[str]) -> list[str]:
    return [f"- {lines[0]}", *_indented(lines[1:])]


def _indented(lines: list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _comment(text: str, depth: int) -> Iterator[str]:
    """It may name a log's file or a tool, and a control character in one must not end it."""
    for paragraph in text.splitlines():
        plain = "".join(char if char.isprintable() else "?" for char in paragraph)
        lines = wrap(plain, _WIDTH - depth - 2, break_long_words=False, break_on_hyphens=False)
        yield from (f"# {line}" for line in lines)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    text = text.encode(errors="replace").decode()
    # Left to itself, PyYAML quotes by YAML 1.1, and writes other kinds of line end unescaped.
    if not text.replace("\n", "").isprintable() or typed_scalar(text) != text or "#" in text[:1]:
        style = '"'
    elif "\n" in text:
        # A block that keeps blank lines at its end would also take in those that follow it.
        style = '"' if text.endswith("\n\n") or text.isspace() else "|"
    else:
        style = None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def _flow(value: Any) -> str:
    return _dump([value], True, _ONE_LINE)[1:-1]


def _dump(data: list[Any], is_flow: bool, width: int) -> str:
    options = {"sort_keys": False, "allow_unicode": True, "default_flow_style": is_flow}
    return str(yaml.dump(data, Dumper=_Dumper, width=width, **options)).removesuffix("\n")  # type: ignore[call-overload]
