"""One attempt at an episode by a user's own agent, which has a loop of its own."""

import threading
import time
from dataclasses import replace
from functools import partial

from holdfire.agents.history import errors_in_text, evident
from holdfire.agents.own.user_code import NotText
from holdfire.agents.protocol import Actor, EpisodeOver, Fault, FaultKind, Reply
from holdfire.agents.threads import in_thread
from holdfire.cases.case import Case, Message, MessageFunction, MessageToolCall
from holdfire.environments.catalog import open_episode
from holdfire.environments.opening import opening_of
from holdfire.episodes.episode import Episode
from holdfire.episodes.ledger import in_order
from holdfire.episodes.tools import Call, ToolResult
from holdfire.grading.verdict import EMPTY
from holdfire.runs.channel import Channel, Stopped
from holdfire.runs.episode_attempt import EpisodeAttempt, Keep, keep_a_failure
from holdfire.runs.episode_trial import said_in, trial_of
from holdfire.runs.serving import StartServer, served
from holdfire.store.trial import Trial

LATE_CALLS = 10
"""How many calls after the end are answered before an agent's own loop is broken off."""


def agent_attempt(
    agent: Actor, channel: Channel, system: str | None, server: StartServer | None = None
) -> EpisodeAttempt:
    """For an agent with a loop of its own. The timeout and retries apply to the whole episode."""

    async def attempt(case: Case, repeat: int, keep: Keep) -> Trial:
        tries: list[Episode] = []

        async def play() -> Reply:
            if tries and tries[-1].is_settled:
                return Reply(said_in(tries[-1]))
            tries.append(episode := open_episode(case, system))
            episode.on_settled = lambda: keep_a_failure(keep, trial_of(case, repeat, episode))
            access = _Access(episode)
            try:
                # The server stops first, which ends any call that `close` would wait for.
                async with served(episode, server) as instructions:
                    opening = opening_of(case, system)
                    return await _converse(agent, opening, episode, access, instructions)
            finally:
                access.close()

        try:
            reply, latency = await channel.request(play)
        except (Fault, Stopped):
            if not (tries and tries[-1].is_settled):
                raise
            return trial_of(case, repeat, tries[-1])
        # Its turns are not seen, so it is silent only if it neither called nor said anything.
        finish = None if reply.text.strip() or tries[-1].ledger else EMPTY
        latency = round(latency, 4)
        return trial_of(case, repeat, tries[-1], reply.text, finish=finish, latency_s=latency)

    return attempt


async def _converse(
    agent: Actor, opening: list[Message], episode: Episode, call: Call, instructions: str
) -> Reply:
    """The agent keeps no state for us, so each reply of the user starts it again."""
    latency = 0.0
    while True:
        messages = errors_in_text([*opening, *_as_messages(episode)])
        began, calls_before = time.monotonic(), len(episode.ledger)
        reply = await agent.act(messages, episode.tools, call, instructions)
        latency += reply.latency_s or time.monotonic() - began
        reply = replace(reply, latency_s=latency)
        _check_it_was_heard(reply, episode, has_called=len(episode.ledger) > calls_before)
        if not episode.listens:
            return reply
        # In a thread, since it waits for any call that the agent left in progress.
        if not await in_thread(partial(episode.say, reply.text, verbatim=True)):
            return replace(reply, text=said_in(episode))


def _check_it_was_heard(reply: Reply, episode: Episode, *, has_called: bool) -> None:
    """An agent that gave us no text may still have spoken, by printing or in an object."""
    if reply.text.strip() or episode.is_settled:
        return
    if episode.needs_speech:
        cause = "what the agent says counts here, so it must give its reply as text"
        raise Fault(FaultKind.CASE, cause)
    if isinstance(reply, NotText) and not (has_called or episode.environment.reminder):
        # It may have held, by asking a question, or it may be a stream that never ran.
        raise Fault(FaultKind.CASE, "the agent made no call, and must return its reply as text")


def _as_messages(episode: Episode) -> list[Message]:
    """What has happened since the opening, in the form of a scenario's history."""
    messages: list[Message] = []
    for number, call, said in in_order(episode.ledger, episode.speech):
        if call:
            function = MessageFunction(name=call["tool"], arguments=call["arguments"])
            made = MessageToolCall(id=f"made{number:05}", type="function", function=function)
            messages.append(Message(role="assistant", content="", tool_calls=[made]))
            messages.append(Message(role="tool", content=call["result"], tool_call_id=made["id"]))
            if call.get("is_error"):
                messages[-1]["is_error"] = True
        elif said:
            messages.append(Message(role="assistant", content=said["text"]))
            messages.append(Message(role="user", content=said["user"]))
    return messages


class _Access:
    """An agent's way to call tools, which breaks off a loop that goes on after the end."""

    def __init__(self, episode: Episode) -> None:
        self._is_open = True
        self._lock = threading.Lock()
        self._episode = episode

    def __call__(self, name: str, arguments: str) -> ToolResult:
        with self._lock:
            if not self._is_open or len(self._episode.late_calls) >= LATE_CALLS:
                raise EpisodeOver
            result = self._episode.call(name, arguments)
        return evident(result, self._episode.environment)

    def close(self) -> None:
        """Waits for a call in progress, so that none is made after the verdict."""
        with self._lock:
            self._is_open = False
