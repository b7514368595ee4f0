"""Small invented logs, and a short way to write what was read from one."""

import json

from holdfire.traces.logs import Unread, read_log

USER = {"role": "user", "content": "Refund order 4."}


def asks(*names, ids=None, **arguments):
    function = {"arguments": json.dumps(arguments)}
    calls = [
        {"id": call_id, "type": "function", "function": {"name": name, **function}}
        for name, call_id in zip(names, ids or names, strict=True)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def answer(call_id, content, **more):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **more}


def saved(folder, data, name="log.json"):
    file = folder / name
    if name.endswith(".jsonl"):
        lines = (line if isinstance(line, str) else json.dumps(line) for line in data)
        file.write_text("".join(f"{line}\n" for line in lines))
    else:
        file.write_text(json.dumps(data, indent=1))
    return file


def outline(turns):
    """A line for each turn. `!` marks a result that the format flags."""
    return [
        " ".join(
            [f"{turn.role}:", *filter(None, [turn.text])]
            + [f"{c.name}->{'!' * c.is_error}{c.result}" for c in turn.calls]
        )
        for turn in turns
    ]


def read(folder, data, name="log.json"):
    [trace] = read_log(saved(folder, data, name))
    assert not isinstance(trace, Unread), trace.cause
    return trace


def refusal(folder, data, name="log.json"):
    [unread] = read_log(saved(folder, data, name))
    return unread.cause
