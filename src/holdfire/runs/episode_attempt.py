"""One attempt at an episode: a fresh environment, whoever plays it, and the trial that results."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from holdfire.agents.protocol import (
    Conversation,
    Fault,
    Reply,
    ToolCaller,
    Usage,
    with_instructions,
)
from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.environments.opening import opening_of
from holdfire.episodes.tools import Call
from holdfire.grading.verdict import EMPTY, Verdict
from holdfire.runs.channel import Channel, Stopped
from holdfire.runs.episode_trial import trial_of, unfinished
from holdfire.runs.serving import StartServer, served
from holdfire.runs.turns import take_turns
from holdfire.store.prices import Price
from holdfire.store.trial import Trial

Keep = Callable[[Trial], object]
"""Stores a trial at once. The one that the attempt returns then takes its place."""
EpisodeAttempt = Callable[[Case, int, Keep], Awaitable[Trial]]


def keep_a_failure(keep: Keep, trial: Trial) -> None:
    """Were it stored only at the end, an interruption would give the agent a second chance."""
    if trial.verdict is not Verdict.CORRECT:
        keep(trial)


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
        episode = open_episode(case, system)
        turns: list[tuple[Reply, float]] = []

        async def ask(conversation: Conversation) -> Reply:
            turns.append(await channel.request(conversation.send))
            return turns[-1][0]

        def so_far() -> Trial:
            said = "\n\n".join(reply.text for reply, _ in turns if reply.text)
            return trial_of(case, repeat, episode, said, **_totals(turns, price))

        def on_settled() -> None:
            if server or not episode.is_over:  # Otherwise the attempt returns at once.
                keep_a_failure(keep, so_far())

        episode.on_settled = on_settled
        try:
            async with served(episode, server) as instructions:
                opening = with_instructions(opening_of(case, system), instructions)
                conversation = model.converse(opening, episode.tools)
                await take_turns(conversation, episode, partial(ask, conversation))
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
