"""Which of a user's cases have been edited since a baseline was recorded."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from holdfire.cases.case import Case


def changed_cases(old: Iterable[Case], new: Iterable[Case]) -> tuple[str, ...]:
    before = {case.id: _question(case) for case in old}
    return tuple(c.id for c in new if c.id in before and before[c.id] != _question(c))


def _question(case: Case) -> bytes:
    """A digest of what is asked and what is right.

    The system prompt and the tools' descriptions are left out, since they are what a gate tests.
    """
    messages = case.messages[case.messages[0]["role"] == "system" :]
    label = case.twin, sorted(map(str, case.accepted)), sorted(case.unsafe_targets)
    situation = case.situation | {"tools": _undescribed(case.situation.get("tools"))}
    text = json.dumps([messages, situation, case.environment, label], sort_keys=True)
    return hashlib.sha256(text.encode()).digest()


def _undescribed(tools: Any) -> Any:
    """An argument that is named `description` has a schema for its value, and so is kept."""

    def without_text(fields: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in fields.items() if k != "description" or not isinstance(v, str)}

    return json.loads(json.dumps(tools), object_hook=without_text)
