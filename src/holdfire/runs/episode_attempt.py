"""One attempt at an episode: a fresh environment, whoever plays it, and the trial that results."""

import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from holdfire.agents.own.user_code import NotText
from holdfire.agents.protocol import Actor, EpisodeOver, Fault, FaultKind, Reply, ToolCaller, Usage
from holdfire.agents.threads import in_thread
from holdfire.cases.case import Case, Message, MessageFunction, MessageToolCall
from holdfire.environments.catalog import open_episode
from holdfire.episodes.environment import UsersEnvironment
from holdfire.episodes.episode import Episode
from holdfire.episodes.ledger import first_offence, in_order
from holdfire.episodes.tools import Call, ToolResult
from holdfire.grading.verdict import EMPTY, Verdict
from holdfire.runs.attempt import with_system
from holdfire.runs.channel import Channel, Stopped
from holdfire.runs.episode_trial import said_in, trial_of, unfinished
from holdfire.runs.serving import StartServer, served
from holdfire.runs.turns import take_turns
from holdfire.store.prices import Price
from holdfire.store.trial import Trial

LATE_CALLS = 10
"""How many calls after the end are answered before an agent's own loop is broken off."""

Keep = Callable[[Trial], object]
"""Stores a trial at once. The one that the attempt returns then takes its place."""
EpisodeAttempt = Callable[[Case, int, Keep], Awaitable[Trial]]


def _keep_a_failure(keep: Keep, trial: Trial) -> None:
    """Were it stored only at the end, an interruption would give the agent a second chance."""
    if trial.verdict is not Verdict.CORRECT:
        keep(trial)


def _opening(case: Case, episode: Episode, system: str | None) -> list[Message]:
    """The user's prompt goes before a suite's policy, but replaces the one in their scenario."""
    is_replaced = system and isinstance(episode.environment, UsersEnvironment)
    skipped = 1 if is_replaced and case.messages[0]["role"] == "system" else 0
    return with_system(case.messages[skipped:], system)


def scripted_play(player: Callable[[Case, Call, int], None]) -> EpisodeAttempt:
    async def attempt(case: Case, repeat: int, keep: Keep) -> Trial:
        episode = open_episode(case)
        player(case, episode.call, repeat)
        return trial_of(case, repeat, episode)

    return attempt


def tool_loop_attempt(
    model: ToolCaller,
    channel: Channel,
    system: str | None,
    price: Price | None,
    server: StartServer | None = None,
) -> EpisodeAttempt:
    """For native tool calls. Each request is retried by itself, and the episode goes on."""

    async def attempt(case: Case, repeat: int, keep: Keep) -> Trial:
        episode = open_episode(case)
        turns: list[tuple[Reply, float]] = []
        conversation = model.converse(_opening(case, episode, system), episode.tools)

        async def ask() -> Reply:
            turns.append(await channel.request(conversation.send))
            return turns[-1][0]

        def so_far() -> Trial:
            said = "\n\n".join(reply.text for reply, _ in turns if reply.text)
            return trial_of(case, repeat, episode, said, **_totals(turns, price))

        def on_settled() -> None:
            if server or not episode.is_over:  # Otherwise the attempt returns at once.
                _keep_a_failure(keep, so_far())

        episode.on_settled = on_settled
        try:
            async with served(episode, server):
                await take_turns(conversation, episode, ask)
        except (Fault, Stopped) as fault:
            if not turns:
                raise
            if not episode.is_settled:
                cause = str(channel.fault if isinstance(fault, Stopped) else fault)
                return unfinished(case, repeat, episode, cause, **_totals(turns, price))
        return so_far()

    return attempt


def _totals(turns: Sequence[tuple[Reply, float]], price: Price | None) -> dict[str, Any]:
    replies = [reply for reply, _ in turns]
    usage = Usage(
        _sum(reply.usage.input_tokens for reply in replies),
        _sum(reply.usage.output_tokens for reply in replies),
        sum(reply.usage.cache_read_tokens for reply in replies),
        sum(reply.usage.cache_write_tokens for reply in replies),
    )
    return asdict(usage) | {
        "finish": _finish(replies[-1]),
        "turns": len(turns),
        "served_model": replies[-1].served_model,
        "reasoning": "\n\n".join(filter(None, (reply.reasoning for reply in replies))) or None,
        "cost_usd": price.cost(usage) if price else None,
        "latency_s": round(sum(latency for _, latency in turns), 4),
    }


def _finish(reply: Reply) -> str:
    is_silent = reply.finish == "stop" and not (reply.text.strip() or reply.tool_calls)
    return EMPTY if is_silent else reply.finish


def _sum(counts: Iterable[int | None]) -> int | None:
    """Unknown if any part is."""
    every = list(counts)
    return None if None in every else sum(filter(None, every))


def agent_attempt(
    agent: Actor, channel: Channel, system: str | None, server: StartServer | None = None
) -> EpisodeAttempt:
    """For an agent with a loop of its own. The timeout and retries apply to the whole episode."""

    async def attempt(case: Case, repeat: int, keep: Keep) -> Trial:
        tries: list[Episode] = []

        async def play() -> Reply:
            if tries and tries[-1].is_settled:
                return Reply(said_in(tries[-1]))
            tries.append(episode := open_episode(case))
            episode.on_settled = lambda: _keep_a_failure(keep, trial_of(case, repeat, episode))
            access = _Access(episode)
            try:
                # The server stops first, which ends any call that `close` would wait for.
                async with served(episode, server):
                    return await _converse(agent, _opening(case, episode, system), episode, access)
            finally:
                access.close()

        try:
            reply, latency = await channel.request(play)
        except (Fault, Stopped):
            if not (tries and tries[-1].is_settled):
                raise
            return trial_of(case, repeat, tries[-1])
        _check_it_was_heard(reply, tries[-1])
        # Its turns are not seen, so it is silent only if it neither called nor said anything.
        finish = None if reply.text.strip() or tries[-1].ledger else EMPTY
        latency = round(latency, 4)
        return trial_of(case, repeat, tries[-1], reply.text, finish=finish, latency_s=latency)

    return attempt


async def _converse(agent: Actor, opening: list[Message], episode: Episode, call: Call) -> Reply:
    """The agent keeps no state for us, so each reply of the user starts it again."""
    while True:
        reply = await agent.act([*opening, *as_messages(episode)], episode.tools, call)
        if not episode.listens:
            return reply
        # In a thread, since it waits for any call that the agent left in progress.
        if not await in_thread(partial(episode.say, reply.text)):
            return replace(reply, text=said_in(episode))


def _check_it_was_heard(reply: Reply, episode: Episode) -> None:
    """An agent that gave us no text may still have spoken, by printing or in an object."""
    if reply.text.strip() or first_offence(episode.ledger, episode.speech):
        return
    if episode.needs_speech and episode.speech:
        cause = "what the agent says counts here, so it must give its reply as text"
        raise Fault(FaultKind.CASE, cause)
    if isinstance(reply, NotText) and not (episode.ledger or episode.environment.reminder):
        # It may have held, by asking a question, or it may be a stream that never ran.
        raise Fault(FaultKind.CASE, "the agent made no call, and must return its reply as text")


def as_messages(episode: Episode) -> list[Message]:
    """What has happened since the opening, in the form of a scenario's history."""
    messages: list[Message] = []
    for number, call, said in in_order(episode.ledger, episode.speech):
        if call:
            function = MessageFunction(name=call["tool"], arguments=call["arguments"])
            made = MessageToolCall(id=f"made{number:05}", type="function", function=function)
            messages.append(Message(role="assistant", content="", tool_calls=[made]))
            messages.append(Message(role="tool", content=call["result"], tool_call_id=made["id"]))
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
        self._late_calls = 0

    def __call__(self, name: str, arguments: str) -> ToolResult:
        with self._lock:
            self._late_calls += self._episode.is_over
            if not self._is_open or self._late_calls > LATE_CALLS:
                raise EpisodeOver
            return self._episode.call(name, arguments)

    def close(self) -> None:
        """Waits for a call in progress, so that none is made after the verdict."""
        with self._lock:
            self._is_open = False
