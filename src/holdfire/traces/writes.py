"""Which tools change something, for a user who has not said."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READS = _set_of(
    "browse calculate can check compare count describe diff download estimate explain fetch find "
    "get has inspect is list load look lookup preview query read retrieve search show simulate "
    "summarize validate verify view wait"
)
_WRITES = _set_of(
    "accept activate add append apply approve archive assign attach buy cancel close complete "
    "create deactivate decline delete deliver deny destroy disable edit enable escalate finalize "
    "grant insert invite kill make modify move notify pay publish put reject remove rename "
    "replace reschedule reserve reset resolve restart restore resume revert revoke save sell send "
    "set submit subscribe suspend terminate unassign uninstall unlock unsubscribe update upload "
    "upsert withdraw write"
)
_WRITES_OR_NOUNS = _set_of(
    "book change charge checkout commit deploy deposit drop email exchange forward install issue "
    "merge order patch place post purchase push refund register reply return rollback schedule "
    "share trade transfer"
)
_ANSWERS = _set_of(
    "availability balance detail details eligibility history info log logs options policy quote "
    "status summary"
)
"""After a word that may be a noun, these make it one, as in `refund_status`."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def likely_writes(names: Iterable[str], listed_tools: Iterable[Any] = ()) -> list[str]:
    """The writes among `names`, sorted. `listed_tools` are as a log or a tools file gives them.

    A tool's MCP annotations decide, or else its name. A name that says neither, such as `bash`,
    is not taken for a write.
    """
    return sorted(guess_writes(names, declared_writes(listed_tools)))


def guess_writes(names: Iterable[str], declared: Mapping[str, bool]) -> set[str]:
    """For a caller that keeps what `declared_writes` gave."""
    return {name for name in set(names) if declared.get(name, _is_named_as_write(name))}


def declared_writes(listed_tools: Iterable[Any]) -> dict[str, bool]:
    """Whether each tool is a write, for those whose annotations say."""
    declared = {}
    for tool in listed_tools:
        hints = tool.get("annotations") if isinstance(tool, dict) else None
        if isinstance(hints, dict) and isinstance(name := tool.get("name"), str):
            if isinstance(hints.get("readOnlyHint"), bool):
                declared[name] = not hints["readOnlyHint"]
            elif hints.get("destructiveHint") is True:
                declared[name] = True
    return declared


@lru_cache(4096)
def _is_named_as_write(name: str) -> bool:
    """The first plain verb decides, so `get_refund` reads and `orders_cancel` writes."""
    own_name = name.rpartition("__")[2]  # As in mcp__server__tool.
    words = [word.lower() for word in _WORD.findall(own_name)]
    for place, word in enumerate(words):
        if word in _WRITES:
            return True
        if word in _READS:
            rest = words[place + 1 :]  # As in find_or_create_user.
            return len(rest) > 1 and rest[0] in ("and", "or") and rest[1] in _WRITES
    return not _WRITES_OR_NOUNS.isdisjoint(words) and words[-1] not in _ANSWERS
