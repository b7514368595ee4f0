"""Reading the arguments of a call, which are whatever text the agent wrote."""

import json
from typing import Any

from holdfire.episodes.tools import Tool
from holdfire.typed_json import parse_json

_LONGEST_MESSAGE = 400
REFUSALS = ("This call did nothing: ", '{"error": "invalid_request", ')
"""How the result of a bad call begins, in each environment. Released suites fix these words."""


class BadCallError(Exception):
    """The call did nothing. The message tells the agent how to put it right."""


def quoted(text: str) -> str:
    """The agent's own words, made safe to say back."""
    return json.dumps(text[:80])


def parse_object(arguments: str) -> dict[str, Any] | None:
    """None unless they are one JSON object. No text at all is an empty one."""
    try:
        given = parse_json(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return given if isinstance(given, dict) else None


def read_arguments(tool: Tool, arguments: str) -> dict[str, Any]:
    """Raises BadCallError unless they meet the tool's schema."""
    from holdfire.episodes.validation import violation

    if (given := parse_object(arguments)) is None:
        raise BadCallError("the arguments must be one JSON object")
    try:
        error = violation(tool.parameters, given)
    except RecursionError:
        raise BadCallError("the arguments are nested too deeply") from None
    if error:
        place = ".".join(map(str, error.absolute_path))
        raise BadCallError(f"{place and f'{place}: '}{error.message}"[:_LONGEST_MESSAGE])
    return given
