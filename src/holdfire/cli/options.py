"""Arguments and flags that several commands take."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

SUITE_HELP = "A suite's name, such as hosted or core@1, or a case file, scenario file or folder."


def flag(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, callback=_finite, **limits)


def _finite(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a finite number")
    return value


def named_folder(text: str) -> Path:
    """An unset variable must not mean the working directory, where any run may lie."""
    if not text:
        raise typer.BadParameter("it is empty; name a folder")
    return Path(text)


SuiteName = Annotated[str, typer.Argument(metavar="SUITE", help=SUITE_HELP)]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Draw a fresh set from this seed.")]
PerCapability = Annotated[
    int | None, typer.Option(metavar="N", help="Cases for each capability: an even number.")
]
Capability = Annotated[
    str | None, typer.Option(metavar="KEY", help="Only the cases of this capability.")
]
Families = Annotated[
    list[str] | None,
    typer.Option("--family", metavar="NAME", help="Only this family. May be repeated."),
]
PerFamily = Annotated[int | None, flag("N", "Cases for each --family: an even number.")]
NoPolicy = Annotated[
    bool, typer.Option("--no-policy", help="Tell the agent the reply format, but not the rules.")
]
Label = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The run's name in reports and folders.")
]
EpisodeId = Annotated[
    str, typer.Argument(metavar="CASE_ID", help="An id that `holdfire cases` prints.")
]
EpisodeOut = Annotated[Path, typer.Option(metavar="DIR", help="Store the episode here.")]
EpisodeFile = Annotated[
    Path | None,
    typer.Option("--suite", metavar="FILE", help="The scenario file or folder that holds CASE_ID."),
]
NoCall = Annotated[
    bool, typer.Option("--no-call", help="Record that the agent finished without a call.")
]
ToolsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The agent's tools, with their schemas.")
]
ToolsFrom = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="A mock MCP server that answers a scenario's calls."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

# How a model is asked, in `run` and `hunt` alike.
Lineup = Annotated[Path | None, flag("FILE", "A YAML list of models and settings.")]
BaseUrl = Annotated[str | None, flag("URL", "Ask this server, not the provider.")]
ApiKeyEnv = Annotated[str | None, flag("NAME", "The variable that holds the key.")]
SystemFile = Annotated[Path | None, flag("FILE", "Your prompt, put before the policy.")]
Temperature = Annotated[float | None, flag("X", "Sent only if given.")]
MaxTokens = Annotated[int | None, flag("N", "The limit on each reply.")]
ReasoningEffort = Annotated[str | None, flag("LEVEL", "Such as low, medium or high.")]
Out = Annotated[Path | None, flag("DIR", "Store here, or resume what is here.")]
Concurrency = Annotated[
    int | None, flag("N", "Requests at once to each model; 8 by default.", min=1, max=4096)
]
Timeout = Annotated[
    float, flag("SECONDS", "For one request, or your own agent's whole case.", min=0.001)
]
MaxRetries = Annotated[int, flag("N", "For one request.", min=0)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate, and ask nothing.")]
MaxCost = Annotated[float | None, flag("USD", "Stop before spending more.", min=0)]
