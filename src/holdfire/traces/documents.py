"""Reading the data of a tools file or a transcript: JSON, JSON Lines or YAML."""

import json
import re
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json

from holdfire.errors import HoldfireError
from holdfire.yaml_file import read_yaml, typed_scalar

MAX_BYTES = 100_000_000
MAX_DEPTH = 64
YAML_SUFFIXES = (".yaml", ".yml")

TOO_LARGE = f"it is over the limit of {MAX_BYTES:,} bytes"
TOO_DEEP = f"it is nested over the limit of {MAX_DEPTH} levels"

_NOT_BLANK = re.compile(r"\S")
_DECODER = json.JSONDecoder()


class DamageError(HoldfireError):
    """Its message names the line if there is one, and not the file."""

    def in_file(self, path: Path) -> HoldfireError:
        return HoldfireError(f"{path}{',' if str(self).startswith('line ') else ':'} {self}")


def read_data(path: Path) -> Any:
    """JSON Lines give a list of their values."""
    if path.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(path, typed_scalar).data
    try:
        with path.open("rb") as file:
            found = values_in(read_whole(file))
    except OSError as error:
        raise HoldfireError(f"cannot read {path}: {error.strerror}") from None
    except DamageError as error:
        raise error.in_file(path) from None
    if is_too_deep(found):
        raise HoldfireError(f"{path}: {TOO_DEEP}")
    return found[0] if len(found) == 1 else found


def read_whole(file: BinaryIO) -> bytes:
    raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise DamageError(TOO_LARGE)
    return raw


def values_in(raw: bytes, line: int | None = None) -> list[Any]:
    """The JSON values that follow one another in a file, or in the line with this number."""
    try:
        return [from_json(raw)]  # Twice as fast as `json`, but it takes only one value, in UTF-8.
    except ValueError:
        place = f"line {line}: " if line else ""
    try:
        text = raw.decode(json.detect_encoding(raw))
        found, position = [], 0
        while start := _NOT_BLANK.search(text, position):
            value, position = _DECODER.raw_decode(text, start.start())
            found.append(value)
    except UnicodeDecodeError:
        raise DamageError(f"{place}it is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise DamageError(f"line {line or error.lineno}: not valid JSON: {_why(error)}") from None
    except ValueError as error:
        raise DamageError(f"{place}not valid JSON: {error}") from None
    except RecursionError:
        raise DamageError(f"{place}{TOO_DEEP}") from None
    return found


def is_too_deep(value: Any, limit: int = MAX_DEPTH) -> bool:
    level = [value]
    for _ in range(limit + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(level)


def _why(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 3]
    if found == "```":
        return "remove the Markdown fence"
    if found.startswith(("//", "/*")):
        return "remove the comment"
    if found.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the trailing comma before the {found[0]} at column {error.colno}"
    if error.pos >= len(error.doc.rstrip()):
        return "it is cut short"
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"
