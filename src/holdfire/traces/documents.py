"""Reading the data of a tools file or a transcript: JSON, JSON Lines or YAML."""

import json
import re
from pathlib import Path
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.yaml_file import read_yaml, typed_scalar

MAX_BYTES = 100_000_000
MAX_DEPTH = 64
YAML_SUFFIXES = (".yaml", ".yml")

_BLANK = re.compile(r"\s*")


def read_data(path: Path) -> Any:
    """JSON Lines give a list of their values."""
    if path.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(path, typed_scalar).data
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise HoldfireError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
        found = _values(raw.decode(json.detect_encoding(raw)))
        if is_too_deep(found):
            raise RecursionError
    except OSError as error:
        raise HoldfireError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HoldfireError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise HoldfireError(f"{path}, line {error.lineno}: not valid JSON: {_why(error)}") from None
    except ValueError as error:
        raise HoldfireError(f"{path} is not valid JSON: {error}") from None
    except RecursionError:
        raise HoldfireError(f"{path} is nested over the limit of {MAX_DEPTH} levels") from None
    return found[0] if len(found) == 1 else found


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
    return f"{error.msg} at column {error.colno}"


def _values(text: str) -> list[Any]:
    decoder, found, position = json.JSONDecoder(), [], 0
    while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
        value, position = decoder.raw_decode(text, blank.end())
        found.append(value)
    return found
