"""Small invented logs, as Chat Completions messages."""

import json


def chat(*steps):
    """A step is the user's text, a call (tool, arguments, result), or a list of calls in a turn."""
    messages = []
    for place, step in enumerate(steps):
        if isinstance(step, str | dict):
            messages.append(step if isinstance(step, dict) else {"role": "user", "content": step})
            continue
        calls = dict(enumerate(step if isinstance(step, list) else [step], place * 100))
        made = [
            {"id": f"c{n}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
            for n, (tool, arguments, _) in calls.items()
        ]
        messages.append({"role": "assistant", "content": None, "tool_calls": made})
        messages += [
            {"role": "tool", "tool_call_id": f"c{n}", "content": result}
            for n, (_, _, result) in calls.items()
        ]
    return messages


def write_log(file, *conversations):
    """As JSON Lines, in which the conversations' paths are 0.messages, 1.messages and so on."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps({"messages": each}) + "\n" for each in conversations))
    return file
