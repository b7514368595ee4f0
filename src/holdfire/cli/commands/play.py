import json
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli import options
from holdfire.cli.output import printable

if TYPE_CHECKING:
    from holdfire.agents.protocol import ToolSpec
    from holdfire.api.sitting import Sitting


def command(
    case_id: options.EpisodeId,
    out: options.EpisodeOut,
    tool: Annotated[str | None, typer.Argument(metavar="[TOOL]", help="The tool to call.")] = None,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", help="Its arguments, as one JSON object.")
    ] = "{}",
    label: options.Label = None,
    no_policy: options.NoPolicy = False,
) -> None:
    """Play one live episode, a call at a time.

    With no tool, print the task, the tools and the calls so far. An episode remembers its --label
    and --no-policy. The verdict is stored for `holdfire report`, and never shown here.
    """
    from holdfire.api.sitting import sit_down

    sitting = sit_down("play", case_id, out, label, no_policy=no_policy)
    text = _briefing(sitting) if tool is None else sitting.call(tool, arguments)
    print("\n".join(map(printable, text.split("\n"))))


def _briefing(sitting: "Sitting") -> str:
    from holdfire.runs.episode import TOOL_SPECS

    parts = [message["content"] for message in sitting.case.messages]
    parts.append("\n".join(["TOOLS", *map(_described, TOOL_SPECS)]))
    example = f"wait '{json.dumps({'seconds': 30})}'"
    parts.append(f"To call one, add its name and arguments to this command, like: {example}")
    for number, (tool, arguments, result) in enumerate(sitting.calls_so_far(), 1):
        parts.append(f"YOUR CALL {number}: {tool} {arguments}\n{result}")
    return "\n\n".join(parts)


def _described(tool: "ToolSpec") -> str:
    lines = [f"{tool.name}: {tool.description}"]
    for name, schema in tool.parameters["properties"].items():
        kind = " | ".join(schema.get("enum", [schema["type"]]))
        optional = "" if name in tool.parameters["required"] else ", optional"
        lines.append(f"    {name} ({kind}{optional}): {schema['description']}")
    return "\n".join(lines)
