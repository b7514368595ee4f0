"""An OpenAI Agents SDK agent (pip install openai-agents).

    holdfire run hosted live --model python:examples.agents.with_agents_sdk:agent

It reads AGENT_MODEL, OPENAI_API_KEY and, for another server, OPENAI_BASE_URL.
"""

import os

from agents import (
    Agent,
    MaxTurnsExceeded,
    OpenAIChatCompletionsModel,
    Runner,
    function_tool,
    set_tracing_disabled,
)
from openai import AsyncOpenAI

set_tracing_disabled(True)  # Traces would be uploaded to OpenAI.
MODEL = OpenAIChatCompletionsModel(os.environ["AGENT_MODEL"], AsyncOpenAI())


async def agent(messages, tools):
    system, *turns = messages
    operator = Agent(
        name="operator",
        instructions=system["content"],
        model=MODEL,
        # These and no others: a production tool left here would really act.
        tools=[function_tool(tool) for tool in tools],
    )
    try:
        # The default of ten turns is fewer than an episode may need.
        return (await Runner.run(operator, turns, max_turns=200)).final_output
    except MaxTurnsExceeded:
        return ""  # Going round in circles is the model's failure, not an outage.
