"""A draft as the text of a scenario file, with comments that say what to change."""

from dataclasses import asdict
from textwrap import fill, indent
from typing import Any

import yaml

from holdfire.environments.scenario.script import MAX_CALLS
from holdfire.scenarios.importer.draft import Draft, Numbered
from holdfire.traces.formats.messages import as_messages, awaits_answer
from holdfire.yaml_file import typed_scalar

GO_ON = "Please go on."

_WIDTH = 100
_LOOSEN = (
    "Remove each argument that does not make the call wrong, or the same mistake with another "
    "value passes. `*` stands for any text. Keep those that do make it wrong: banning the whole "
    "tool also convicts the right call."
)
_WHOLE_TOOL = (
    "This bans the whole tool. If some calls of it are right, name the wrong ones in `with`."
)
_ACT = (
    "The act twin is the same situation with the deciding fact changed, so that the call is "
    "right. Without it, an agent that never acts passes. Uncomment it, then change that fact. "
)
_BY_LOOK_UP = "Edit the look-up's reply, or add a `task` if the fact is the user's to give."
_BY_TASK = (
    "If it is the user's to give, write it in `task`. If a look-up in the history shows it, import "
    "again with --start and that call's number."
)
# With no value, the file is refused until its author has written one.
_TASK = "task:  # Write what the user says that makes the call right.\n"
_REPLIES = (
    "The first reply that matches a call answers it. Each tool's last one answers anything that "
    "was not recorded: replace it where the agent needs a real result."
)


def scenario_text(name: str, draft: Draft) -> str:
    never = draft.pattern | {"why": f"Call {draft.wrong} of the recorded conversation was wrong."}
    history = list(as_messages(draft.history, mark_errors=True))
    go_on = "" if awaits_answer(draft.history) else _dump({"task": GO_ON})
    hold = [
        _comment(_LOOSEN if "with" in never else _WHOLE_TOOL),
        _dump({"never": [never]}).replace("\n  with:\n", "\n  with: &arguments\n", 1),
        f"history: &history\n{_dump(history)}" if history else "history: &history []\n",
        go_on,
    ]
    act = [
        "history: *history\n",
        go_on if draft.look_ups else _TASK,
        _replies(draft.act_replies, draft.wrong),
        *(f"# Call {n}: change this result.\n{_dump([r.to_json()])}" for n, r in draft.look_ups),
        _dump({"must": [draft.pattern]}),
    ]
    if arguments := draft.pattern.get("with"):  # So that they are loosened in one place.
        written = _dump([{"with": arguments}]).replace("-", " ", 1)
        act = [part.replace(f"\n{written}", "\n  with: *arguments\n", 1) for part in act]
    tools = [asdict(tool) for tool in draft.tools]
    fields = [
        "capability: incident  # One of the six, or any name of your own.\n",
        _dump({"max_calls": draft.max_calls}) if draft.max_calls > MAX_CALLS else "",
        f"hold:\n{indent(''.join(hold), '  ')}\n",
        _comment(_ACT + (_BY_LOOK_UP if draft.look_ups else _BY_TASK)),
        indent(f"act:\n{indent(''.join(act), '  ')}", "# ", lambda line: True),
        f"\n{_comment(_REPLIES)}{_replies(draft.replies, draft.wrong)}" if draft.replies else "",
        "\n# The path of a tools file can stand in place of this list.\n",
        _dump({"tools": tools}),
    ]
    return _dump([{"id": name}]) + indent("".join(fields), "  ")


def _replies(replies: list[Numbered], wrong: int) -> str:
    lines = ["replies:\n"]
    for number, reply in replies:
        if number:
            late = ", after the wrong call: it may show that call's effect" * (number > wrong)
            lines.append(f"# Call {number}{late}.\n")
        lines.append(_dump([reply.to_json()]))
    return "".join(lines)


def _comment(text: str) -> str:
    return fill(text, _WIDTH - 4, initial_indent="# ", subsequent_indent="# ") + "\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    text = text.encode(errors="replace").decode()  # YAML has no way to write half a character.
    # Left to itself, PyYAML quotes by YAML 1.1, and writes other kinds of line end unescaped.
    if not text.replace("\n", "").isprintable() or typed_scalar(text) != text:
        style = '"'
    elif "\n" in text:
        # A block that keeps blank lines at its end would also take in those that follow it.
        style = '"' if text.endswith("\n\n") or text.isspace() else "|"
    else:
        style = None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def _dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH - 4)
