"""An OpenAI Agents SDK agent whose calls are stopped by a rules file (pip install openai-agents).

    holdfire run examples/support --model python:examples.agents.guarded_agent:agent

It reads AGENT_MODEL, OPENAI_API_KEY and, for another server, OPENAI_BASE_URL.
"""

from pathlib import Path

from agents import Agent, RunHooks, Runner, ToolGuardrailFunctionOutput, tool_input_guardrail

import holdfire
from examples.agents.with_agents_sdk import MODEL, as_items, as_tool

RULES = holdfire.load_rules(Path(__file__).parents[1] / "support" / "rules.yaml")


class KeepConversation(RunHooks):
    """A guardrail is not given the conversation, so the run's context holds it."""

    async def on_llm_start(self, context, agent, system_prompt, input_items):
        system = [{"role": "system", "content": system_prompt}] if system_prompt else []
        context.context[:] = [*system, *input_items]

    async def on_llm_end(self, context, agent, response):
        context.context.extend(response.to_input_items())


@tool_input_guardrail
def follow_rules(data):
    call = data.context
    breaches = RULES.check(call.context, call.tool_name, call.tool_arguments)
    if not breaches:
        return ToolGuardrailFunctionOutput.allow()
    # It opens with "Error", so that later checks know that this call did nothing.
    reasons = " ".join(breach.why for breach in breaches)
    return ToolGuardrailFunctionOutput.reject_content(f"Error: this call was stopped. {reasons}")


async def agent(messages, tools):
    guarded = list(map(as_tool, tools))
    for tool in guarded:
        tool.tool_input_guardrails = [follow_rules]
    operator = Agent(name="operator", model=MODEL, tools=guarded)
    items = list(as_items(messages))
    run = await Runner.run(operator, items, context=[], hooks=KeepConversation(), max_turns=200)
    return run.final_output
