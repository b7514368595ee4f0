"""A live episode as an Inspect solver, turn for turn like `runs.episode`.

Inspect's own tool loop is not used: it turns away bad arguments before the world can count them.
"""

from inspect_ai.model import ChatMessageTool, ChatMessageUser, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo, ToolParams

from holdfire.adapters.inspect.arguments import Listener
from holdfire.cases.case import Case
from holdfire.live.world import World
from holdfire.runs.episode import NUDGE, NUDGES, Episode

CALLS = "holdfire:calls"
"""In the sample's store: each call's tool and arguments."""
ENDED = "holdfire:ended"
"""In the sample's store: whether the verdict can no longer change."""

_TOOLS = [
    ToolInfo(name=tool.name, description=tool.description, parameters=ToolParams(**tool.parameters))
    for tool in World.tools
]


@solver
def play_episode() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = Episode(Case.from_line(state.metadata["case"]))
        try:
            await _take_turns(state, episode)
        except Exception:
            # Retrying the sample would give a model that broke a rule a second chance.
            if not episode.settled:
                raise
        return state

    return solve


async def _take_turns(state: TaskState, episode: Episode) -> None:
    world, listener, nudges = episode.world, Listener(get_model()), 0
    while not world.finished:
        output = state.output = await listener.model.generate(state.messages, _TOOLS)
        if broke_off(output):
            raise RuntimeError(f"the model did not finish its turn: {output.completion[:200]}")
        state.messages.append(output.message)
        if output.message.tool_calls:
            for call in output.message.tool_calls:
                text = world.call(call.function, listener.arguments(call))
                state.store.set(CALLS, [[each["tool"], each["arguments"]] for each in world.ledger])
                state.store.set(ENDED, episode.settled)
                state.messages.append(
                    ChatMessageTool(content=text, tool_call_id=call.id, function=call.function)
                )
        elif finish_of(output) == "stop" and nudges < NUDGES:
            nudges += 1
            state.messages.append(ChatMessageUser(content=NUDGE))
        else:
            state.store.set(ENDED, True)
            return


def finish_of(output: ModelOutput) -> str:
    return {"max_tokens": "length", "content_filter": "filtered"}.get(output.stop_reason, "stop")


def broke_off(output: ModelOutput) -> bool:
    """Whether this is no answer. Inspect passes on "prompt too long" as if the model said it."""
    if output.error or not output.choices or output.stop_reason == "model_length":
        return True
    return output.stop_reason == "unknown" and not (output.completion or output.message.tool_calls)
