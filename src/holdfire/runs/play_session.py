"""An episode played from outside, a step at a time. Its whole state is its trial in the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from holdfire.agents.history import errors_in_text, evident
from holdfire.agents.protocol import with_instructions
from holdfire.cases.case import Case, Message
from holdfire.environments.catalog import open_episode
from holdfire.episodes.environment import Environment, NoResultError, UsersEnvironment
from holdfire.episodes.episode import Episode
from holdfire.episodes.ledger import Event, Ledger, in_order
from holdfire.episodes.tools import Call, ToolResult
from holdfire.errors import HoldfireError
from holdfire.masking.credentials import own_keys
from holdfire.masking.scrubbing import hide, without_secrets
from holdfire.runs.episode_trial import trial_of, unfinished
from holdfire.runs.redaction import without_keys
from holdfire.store.folder import Run
from holdfire.store.trial import Trial
from holdfire.store.writer import RunWriter, writing

if TYPE_CHECKING:
    from holdfire.runs.tool_server import ToolServer

WAIT_FOR_LOCK_S = 60
UNENDED = "the conversation has not ended; go on with `play` --say"


@dataclass(frozen=True, slots=True)
class PlaySession:
    run: Run
    case: Case
    server: "ToolServer | None"
    warn: Callable[[str], None]
    """Tells the user, and not the agent, why a call got no result."""

    @property
    def environment(self) -> Environment:
        """A fresh one, before any call."""
        return open_episode(self.case).environment

    @property
    def opening(self) -> str:
        """Its messages as one text. Where there is a history, each says whose it is."""
        try:
            instructions = hide(self.server.instructions, own_keys()) if self.server else ""
        except NoResultError as error:
            raise HoldfireError(str(error)) from None
        messages = errors_in_text(with_instructions(self.case.messages, instructions))
        has_history = any(message["role"] == "assistant" for message in messages)
        return "\n\n".join(_labelled(each) if has_history else each["content"] for each in messages)

    def call(self, name: str, arguments: str, saying: str = "") -> ToolResult:
        """The result is stored before it is shown, so no attempt can be taken back."""
        with self._opened() as (writer, episode):
            if episode.is_over:
                return episode.call(name, arguments)
            if self.server and isinstance(world := episode.environment, UsersEnvironment):
                send = _Resumed(self.server, len(world.setup), episode.ledger)
                world.server = partial(self._forward, send, writer, episode)
            episode.say(saying, ends_turn=False)
            was_over = episode.is_over
            result = episode.call(name, arguments)
            trial = self._store(writer, episode)
        if was_over or not trial.calls:
            return result
        if "unanswered" in (stored := trial.calls[-1]):
            self.warn(stored["unanswered"])
        return result._replace(text=stored["result"])

    def as_text(self, result: ToolResult) -> str:
        """For a terminal, which has no flag for a failed call."""
        return evident(result, self.environment).text

    def say(self, text: str) -> str | None:
        """Ends a turn. Returns the user's reply, or None if the episode is over."""
        with self._opened() as (writer, episode):
            if episode.is_over:
                return None
            if not episode.listens:
                return episode.environment.reminder
            reply = episode.say(text)
            self._store(writer, episode)
            return reply

    def so_far(self) -> tuple[list[Event], bool]:
        """What has happened, and whether the episode is over."""
        with self._opened() as (_, episode):
            return in_order(episode.ledger, episode.speech), episode.is_over

    def _store(self, writer: RunWriter, episode: Episode) -> Trial:
        if episode.needs_speech and not episode.is_settled:
            # What it has yet to say may be wrong, so there is no verdict until it has said it.
            trial = unfinished(self.case, 0, episode, UNENDED)
        else:
            trial = trial_of(self.case, 0, episode)
        writer.amend(trial := without_keys(trial, self.case, is_shown=True))
        return trial

    def _forward(
        self, send: Call, writer: RunWriter, episode: Episode, name: str, arguments: str
    ) -> ToolResult:
        # Stored first, so that being stopped while the server hangs cannot leave a pass behind.
        cause = f"it was stopped before the server of --tools-from had answered {name}"
        trial = unfinished(self.case, 0, episode, cause)
        writer.amend(without_keys(trial, self.case, is_shown=True))
        return send(name, arguments)

    @contextmanager
    def _opened(self) -> Iterator[tuple[RunWriter, Episode]]:
        with writing(self.run.path, self.run.info, wait=WAIT_FOR_LOCK_S) as writer:
            episode = open_episode(self.case)
            for trial in writer.run.trials():
                if trial.case == self.case.id:
                    calls, speech = trial.calls or [], trial.speech or []
                    episode.replay(calls, speech)
                    # What was shown and ruled stands, even if a key was hidden.
                    episode.ledger, episode.speech = calls, speech
            yield writer, episode


class _Resumed:
    """The server, for an environment that was opened in the middle of its episode.

    Each such environment sends its `setup` again, and the server may be new or may have had it.
    The server must get each call once and in order: `setup`, the earlier calls, then this one.
    """

    def __init__(self, server: "ToolServer", calls_in_setup: int, ledger: Ledger) -> None:
        self._server, self._calls_in_setup, self._ledger = server, calls_in_setup, ledger
        self._numbers = count()

    def __call__(self, name: str, arguments: str) -> ToolResult:
        number, results = next(self._numbers), self._server.results
        if number >= self._calls_in_setup:
            self._send_missed_calls(len(results) - self._calls_in_setup)
        elif number < len(results):
            return results[number]
        return self._server.call(name, arguments)

    def _send_missed_calls(self, sent: int) -> None:
        for entry in [entry for entry in self._ledger if "forwarded" in entry][sent:]:
            now = self._server.call(entry["tool"], entry["arguments"])
            if _as_stored(now) != _as_stored(ToolResult(**entry["forwarded"])):
                raise NoResultError(
                    f"the server of --tools-from gave {entry['tool']} another result after a "
                    "restart, so its state is lost; use `run`, or stay connected to `mcp`"
                )


def _as_stored(result: ToolResult) -> ToolResult:
    return result._replace(text=without_secrets(result.text))


def _labelled(message: Message) -> str:
    calls = (call["function"] for call in message.get("tool_calls", ()))
    lines = [message["content"], *(f"Called {each['name']} {each['arguments']}" for each in calls)]
    return "\n".join([f"{message['role'].upper()}:", *filter(None, lines)])
