"""What the runner asks of an agent, which sees an id, messages and tools, but never a label."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol, runtime_checkable

from holdfire.cases.case import Message
from holdfire.episodes.tools import Call, Tool, ToolCall, ToolResult

Finish = Literal["stop", "length", "filtered"]


@dataclass(frozen=True, slots=True)
class Settings:
    """How to reach and ask one model. A setting that is None is not sent."""

    base_url: str | None = None
    api_key_env: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    headers: dict[str, str] | None = None
    """Each header's name, and the environment variable that holds its value."""
    extra: dict[str, Any] | None = None
    """Fields that are merged into each request's body."""
    system_as_user: bool | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    """Input includes cache reads and writes; output includes reasoning. None is unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The answer alone: reasoning that the provider keeps apart is left out."""
    finish: Finish = "stop"
    served_model: str | None = None
    usage: Usage = field(default_factory=Usage)
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str | None = None
    latency_s: float | None = None
    """Set by an agent that leaves something out, such as time in its queue or its start-up."""


class FaultKind(StrEnum):
    RATE_LIMIT = "rate_limit"
    """Slow down and try again."""
    TRANSIENT = "transient"
    """Try again a few times."""
    UNFINISHED = "unfinished"
    """Like TRANSIENT, but the answer may be the cause, as of a timeout."""
    UNREACHABLE = "unreachable"
    """No connection: fatal if the address has never answered, else transient."""
    CASE = "case"
    """This case cannot be answered, and trying again would not help. The run goes on."""
    REJECTED = "rejected"
    """Like CASE, for a cause that is not recognised. If it keeps recurring, the model stops."""
    QUOTA = "quota"
    """Stop this model; the run is incomplete."""
    CONFIGURATION = "configuration"
    """Stop this model; the key, model, certificate or a setting is wrong."""


NO_TOKEN = "the model generated no token"


class Fault(Exception):
    """No answer was obtained. The message names the cause and never holds a key."""

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        retry_after: float | None = None,
        *,
        last_resort: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.last_resort = last_resort
        """A doubtful reply, which counts as the answer if no retry brings a better one."""


class EpisodeOver(BaseException):
    """Breaks off an agent that goes on calling tools after the end.

    Not an Exception, which agent frameworks catch and hand back to their model.
    """


class Agent(ABC):
    """Answers decision cases. It names a fault's kind; only the runner retries or times out."""

    concurrency: int | None = None
    """How many questions it takes at once, where the usual number does not suit it."""
    own_pace = False
    """Whether it applies the timeout itself, or needs none."""

    async def start(self) -> None:  # noqa: B027
        """Raises HoldfireError if it cannot be asked."""

    @abstractmethod
    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply: ...

    async def aclose(self) -> None:  # noqa: B027
        """Release whatever it holds."""


class Conversation(Protocol):
    """An episode's history, kept in the provider's own format."""

    async def send(self) -> Reply:
        """Ask for the next turn and add it to the history. A Fault leaves the history as it was."""

    def add_results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> None: ...

    def add_user(self, text: str) -> None: ...


@runtime_checkable
class ToolCaller(Protocol):
    """A model with native tool calls: the runner drives its episode."""

    def converse(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Conversation: ...


@runtime_checkable
class Actor(Protocol):
    """An agent with a loop of its own: it is handed the tools, and returns when it is done."""

    async def act(
        self, messages: Sequence[Message], tools: Sequence[Tool], call: Call, instructions: str = ""
    ) -> Reply:
        """`call` may be used from any thread; see EpisodeOver. `instructions` are a mock's."""


class UselessReply(Fault):
    """The server spoilt it, but it was paid for."""

    def __init__(self, cause: str, usage: Usage) -> None:
        super().__init__(FaultKind.CASE, cause)
        self.usage = usage


def opening_system(messages: Sequence[Mapping[str, Any]]) -> int:
    """How many system messages come before all others."""
    for number, message in enumerate(messages):
        if message.get("role") != "system":
            return number
    return len(messages)


def with_instructions(messages: Sequence[Message], instructions: str) -> list[Message]:
    """An MCP server's instructions follow the system prompt, for an agent that is no MCP client."""
    opening = opening_system(messages)
    added = [Message(role="system", content=instructions)] if instructions else []
    return [*messages[:opening], *added, *messages[opening:]]
