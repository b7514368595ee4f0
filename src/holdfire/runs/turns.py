"""The turn loop for a model with native tool calls, in a run and in Inspect alike."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import repeat

from holdfire.agents.history import evident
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
    reminders = repeat(environment.reminder, REMINDERS)
    while not episode.is_over:
        reply = await ask()
        is_whole = reply.finish == "stop"
        # Servers mend half a call into valid JSON, so the last call of a cut turn is not run.
        calls = reply.tool_calls if is_whole else reply.tool_calls[:-1]
        answer = episode.say(reply.text, ends_turn=is_whole and not calls)
        if calls:
            make_calls = partial(_make_calls, episode, calls)
            conversation.add_results(await in_thread(make_calls) if may_block else make_calls())
        if not is_whole:
            return
        if not calls:
            if not (answer := answer or next(reminders, None)):
                return
            conversation.add_user(answer)


def _make_calls(episode: Episode, calls: Sequence[ToolCall]) -> list[tuple[ToolCall, ToolResult]]:
    results = (episode.call(c.name, c.arguments, same_turn=n > 0) for n, c in enumerate(calls))
    shown = (evident(result, episode.environment) for result in results)
    return list(zip(calls, shown, strict=True))
