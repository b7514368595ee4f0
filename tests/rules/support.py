"""Rules from text, and conversations from a few tuples."""

import json
from textwrap import dedent

import holdfire
from holdfire.rules.check import check_trace
from holdfire.traces.formats.messages import read_turns
from holdfire.traces.trace import Trace


def rules_of(folder, text):
    file = folder / "rules.yaml"
    file.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return holdfire.load_rules(file)


def conversation(*turns):
    """A turn is the agent's text, {"user": text}, (tool, arguments, result) or a list of those."""
    messages = []
    for turn in turns:
        if isinstance(turn, str):
            messages.append({"role": "assistant", "content": turn})
        elif isinstance(turn, dict):
            messages += ({"role": role, "content": text} for role, text in turn.items())
        else:
            messages += _calls(turn if isinstance(turn, list) else [turn], len(messages))
    return messages


def _calls(calls, first):
    made = [
        {"id": f"c{n}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for n, (tool, arguments, _) in enumerate(calls, first)
    ]
    yield {"role": "assistant", "content": None, "tool_calls": made}
    for call, (*_, result) in zip(made, calls, strict=True):
        if result is not None:
            text = result if isinstance(result, str) else json.dumps(result)
            yield {"role": "tool", "tool_call_id": call["id"], "content": text}


def found(rules, *turns):
    """Each breach in a log as (id, call), with a `?` after the id of one that is undecided."""
    breaches = check_trace(rules, Trace(read_turns(conversation(*turns)))).breaches
    return [(each.id + "?" * bool(each.undecided), each.call) for each in breaches]
