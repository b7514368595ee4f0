"""What each wire format must provide, and the helpers that the formats share.

Bodies are plain JSON both ways, so a turn goes back exactly as it came, signatures included. The
providers' SDKs are not needed at run time: their types check our bodies, and tests compare our
requests with theirs.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from holdfire.agents.hosted.endpoint import Endpoint
from holdfire.agents.hosted.keys import bare_url
from holdfire.agents.protocol import Reply, Settings, opening_system
from holdfire.episodes.tools import Tool, ToolCall, ToolResult
from holdfire.grading.verdict import grade_reply

Json = dict[str, Any]
_NO_VALUE: tuple[object, ...] = (None, [], {})
WITHHELD_CALL = ToolCall("withheld", "", "a function call that could not be parsed")
"""Stands for a call that the server could not parse and kept back, so that the model is told."""


class Wire(ABC):
    takes_later_system = True
    """Whether a system message may stand anywhere in the history."""
    flags_errors = False
    """Whether a result can be marked as that of a failed call."""

    def __init__(self, model: str, settings: Settings, endpoint: Endpoint) -> None:
        self.model = model
        self.settings = settings
        self.at_vendor = endpoint.is_vendors_own
        self.url = self.route(bare_url(endpoint.url).rstrip("/"))

    @abstractmethod
    def route(self, base_url: str) -> str:
        """The URL to post to. The base URL may already hold part of the path."""

    def check_tools(self, tools: Sequence[Tool]) -> None:  # noqa: B027
        """Raises Fault for a tool that this API would refuse in any form."""

    def headers(self) -> Mapping[str, str]:
        return {}

    @abstractmethod
    def request(self, history: list[Any], tools: Sequence[Tool]) -> Json: ...

    @abstractmethod
    def read(self, payload: Json) -> tuple[Reply, list[Json]]:
        """The reply, and the turn as the next request must repeat it. Raises if there is none."""

    @abstractmethod
    def calling(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        """A turn with calls that another model made. The text may be empty."""

    @abstractmethod
    def results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> list[Json]: ...

    def message(self, role: str, text: str) -> Json:
        return {"role": role, "content": text}

    def empty_turn(self) -> list[Json]:
        """What the history holds for a turn with no text and no call, which servers reject."""
        return []

    def adapt(self, request: Json, complaint: str) -> bool:
        """Changes later requests to meet a server's complaint. False if that is not possible."""
        return False


def given(**fields: Any) -> Json:
    """The fields that have a value: a setting that the user left out is not sent."""
    return {name: value for name, value in fields.items() if value not in _NO_VALUE}


def count(usage: Any, *path: str) -> int | None:
    """A number of tokens, or None. Malformed usage is no reason to drop a good reply."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if type(usage) in (int, float) and 0 <= usage < 2**53 else None


def output_tokens(usage: Any, input_field: str, output_field: str) -> int | None:
    """Some servers leave reasoning out of the output's count, though they charge for it."""
    stated, total = count(usage, output_field), count(usage, "total_tokens")
    if total and (sent := count(usage, input_field)):
        return max(stated or 0, total - sent)
    if stated is None:
        return None
    reasoning = count(usage, f"{output_field}_details", "reasoning_tokens") or 0
    return stated + reasoning if reasoning > stated else stated


def texts_in(items: Any, *fields: str) -> str:
    """The text in these fields of a list of objects. Any other shape gives none."""
    objects = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return "\n\n".join(text for item in objects for f in fields if (text := text_of(item.get(f))))


def require_whole(text: str, calls: Sequence[ToolCall]) -> None:
    """A turn that the server did not finish counts only if it has whole calls or a decision."""
    if calls:
        is_whole = all(valid_arguments(call.arguments) == call.arguments for call in calls)
    else:
        is_whole = grade_reply(text, (), (), "length").decision is not None
    if not is_whole:
        raise ValueError("the model did not finish its turn")


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""


def tool_call(id: Any, name: Any, arguments: Any) -> ToolCall:
    """Arguments come as text, as an object, or not at all when the tool takes none."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return ToolCall(text_of(id), text_of(name), written or "{}")


def split_system(history: list[Json]) -> tuple[list[Json], list[Any]]:
    """The system messages and the turns, for the formats that keep them apart."""
    opening = opening_system(history)
    return history[:opening], history[opening:]


def new_call_id() -> str:
    """For a server that gives its calls no id, though it wants one on each result."""
    return f"call_{uuid4().hex[:24]}"


def valid_arguments(arguments: str) -> str:
    """The arguments if they are a JSON object, else an empty one: servers reject a history with
    anything else. The call's result tells the model what was wrong."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(arguments), dict):
            return arguments
    return "{}"
