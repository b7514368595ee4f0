"""The turn loop for a model with native tool calls, in a run and in Inspect alike."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from holdfire.agents.protocol import Conversation, Reply
from holdfire.agents.threads import in_thread
from holdfire.episodes.environment import UsersEnvironment
from holdfire.episodes.episode import Episode
from holdfire.episodes.tools import ToolCall, ToolResult

REMINDERS = 2


async def take_turns(
    conversation: Conversation, episode: Episode, ask: Callable[[], Awaitable[Reply]]
) -> None:
    """`ask` sends the conversation, with whatever retries and bookkeeping the caller needs."""
    environment = episode.environment
    may_block = isinstance(environment, UsersEnvironment) and environment.server
    reminder, reminded = environment.reminder, 0
    while not episode.is_over:
        reply = await ask()
        ends_turn = not reply.tool_calls and reply.finish == "stop"
        if answer := episode.say(reply.text, ends_turn=ends_turn):
            conversation.add_user(answer)
        elif reply.tool_calls:
            make_calls = partial(_make_calls, episode, reply.tool_calls)
            conversation.add_results(await in_thread(make_calls) if may_block else make_calls())
        elif reminder and ends_turn and reminded < REMINDERS:
            reminded += 1
            conversation.add_user(reminder)
        else:
            return


def _make_calls(episode: Episode, calls: Sequence[ToolCall]) -> list[tuple[ToolCall, ToolResult]]:
    return [
        (call, episode.call(call.name, call.arguments, same_turn=place > 0))
        for place, call in enumerate(calls)
    ]
