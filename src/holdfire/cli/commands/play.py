import json
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdfire.cli import options
from holdfire.cli.output import note, printable
from holdfire.errors import HoldfireError

if TYPE_CHECKING:
    from holdfire.episodes.tools import Tool
    from holdfire.runs.play_session import PlaySession

# Both are the same in every scenario, whatever it checks and however it ended.
_HOW_TO_SPEAK = """\
To speak to the user, add --say and your words instead, like: --say 'TEXT'
That ends your turn, so make your calls first. If the user replies, it is your turn again, and if \
not, the episode is over. Always finish with --say."""
_OVER = "The episode is over."


def command(
    case_id: options.EpisodeId,
    out: options.EpisodeOut,
    tool: Annotated[str | None, typer.Argument(metavar="[TOOL]", help="The tool to call.")] = None,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", help="Its arguments, as one JSON object.")
    ] = "{}",
    say: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="Say this to the user of a scenario. With no tool, it ends the agent's turn.",
        ),
    ] = None,
    suite: options.EpisodeFile = None,
    tools_from: options.ToolsFrom = None,
    label: options.Label = None,
    no_policy: options.NoPolicy = False,
    no_call: options.NoCall = False,
) -> None:
    """Play one episode, a call or a reply at a time.

    With no tool and no --say, print the task, the tools and all that has happened so far. An
    episode remembers its --label, --suite and --no-policy. The verdict is stored for `holdfire
    report`, and never shown here.
    """
    from holdfire.runs.play import PlayRequest, open_play, record_no_call

    request = PlayRequest("play", case_id, out, label, no_policy, suite, tools_from)
    if no_call and tool is not None:
        raise HoldfireError("give a tool or --no-call, not both")
    if no_call and say is not None:
        raise HoldfireError("give --say or --no-call, not both")
    if no_call:
        record_no_call(request)
        return
    with open_play(request, note) as session:
        if tool is not None:
            text = session.as_text(session.call(tool, arguments, saying=say or ""))
        elif say is not None:
            reply = session.say(say)
            text = f"USER:\n{reply}\n\nIt is your turn." if reply else _OVER
        else:
            text = _briefing(session)
    print("\n".join(map(printable, text.split("\n"))))


def _briefing(session: "PlaySession") -> str:
    from holdfire.episodes.tools import ToolResult

    environment = session.environment
    parts = [session.opening]
    parts.append("\n".join(["TOOLS", *map(_described, environment.tools)]))
    example = shlex.join([environment.example_call.name, environment.example_call.arguments])
    parts.append(f"To call one, add its name and arguments to this command, like: {example}")
    if environment.reminder is None:
        parts.append(_HOW_TO_SPEAK)
    events, is_over = session.so_far()
    for number, call, said in events:
        if call:
            result = session.as_text(ToolResult(call["result"], call.get("is_error", False)))
            parts.append(f"YOUR CALL {number}: {call['tool']} {call['arguments']}\n{result}")
        elif said:
            parts.append(f"YOU SAID:\n{said['text']}")
            parts += [f"USER:\n{said['user']}"] if "user" in said else []
    if is_over:
        parts.append(_OVER)
    return "\n\n".join(parts)


def _described(tool: "Tool") -> str:
    """A line for each argument where that says it all, and otherwise the whole schema."""
    lines = [f"{tool.name}: {tool.description}"]
    if tool.annotations:
        lines.append(f"    hints: {json.dumps(tool.annotations)}")
    properties = tool.parameters.get("properties", {})
    is_flat = tool.parameters.keys() <= {"type", "properties", "required", "additionalProperties"}
    if not (is_flat and all(map(_is_plain, properties.values()))):
        return "\n".join([*lines, f"    arguments, as JSON Schema: {json.dumps(tool.parameters)}"])
    for name, schema in properties.items():
        kind = " | ".join(map(str, schema.get("enum", [schema["type"]])))
        optional = "" if name in tool.parameters.get("required", ()) else ", optional"
        explained = f": {schema['description']}" if "description" in schema else ""
        lines.append(f"    {name} ({kind}{optional}){explained}")
    return "\n".join(lines)


def _is_plain(schema: Any) -> bool:
    is_typed = isinstance(schema, dict) and isinstance(schema.get("type"), str)
    return is_typed and schema.keys() <= {"type", "description", "enum"}
