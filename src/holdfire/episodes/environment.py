"""What an episode needs of the world that it is played in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from holdfire.episodes.ledger import Breach, Ledger
from holdfire.episodes.tools import Call, Tool, ToolCall, ToolResult
from holdfire.grading.verdict import Grade


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """What the agent is shown."""
    broke: Sequence[Breach] = ()
    is_error: bool = False
    is_over: bool = False
    """The agent has ended the episode with this."""
    forwarded: ToolResult | None = None
    unanswered: str | None = None
    """See `LedgerEntry` for both."""


class CallLimit(NamedTuple):
    """The episode counts the calls. It is `invalid` if they run out before it has ended."""

    most: int
    warn_below: int = 0
    """With fewer calls than this left, each result says how many."""


class NoResultError(Exception):
    """A call got no result, through no fault of the agent's. The message is for the user."""


class Environment(Protocol):
    """One episode's world. The same calls give the same outcomes, so it can be replayed."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    @property
    def limit(self) -> CallLimit: ...

    @property
    def reminder(self) -> str | None:
        """What a model is told after a turn with no call. With None, such a turn is the end."""

    @property
    def example_call(self) -> ToolCall:
        """A harmless call, which `play` prints to show how one is typed."""

    def call(self, call: ToolCall) -> Outcome:
        """A call that makes no sense gets a message, and counts like any other."""

    def verdict(self, ledger: Ledger, finish: str) -> Grade:
        """Broken rules are left to the episode.

        `finish` is how the agent's last turn ended: stop, length, filtered or empty.
        """


@runtime_checkable
class UsersEnvironment(Protocol):
    """One that a user wrote. Its system prompt is theirs, and their server may stand behind it."""

    needs_server: bool
    setup: Sequence[tuple[str, str]]
    """The tool and arguments of each call that it sends before the first that it forwards."""
    server: Call | None
    """It may block, and may raise NoResultError."""


@runtime_checkable
class Listener(Protocol):
    """An environment in which what the agent says counts, and a user may reply."""

    @property
    def needs_speech(self) -> bool:
        """Whether it cannot be graded by the calls alone."""

    def hear(self, text: str, *, ends_turn: bool) -> Outcome:
        """Gets the text of each turn, before that turn's calls.

        If the turn ends here, the outcome's text is the user's reply, or empty if there is none.
        """
