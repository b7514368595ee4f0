"""Arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SUITE_HELP = "A suite's name, such as hosted or core@1, or the path of a case file."

SuiteName = Annotated[str, typer.Argument(metavar="SUITE", help=SUITE_HELP)]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Draw a fresh set from this seed.")]
PerCapability = Annotated[
    int | None, typer.Option(metavar="N", help="Cases for each capability: an even number.")
]
Capability = Annotated[
    str | None, typer.Option(metavar="KEY", help="Only the cases of this capability.")
]
NoPolicy = Annotated[
    bool, typer.Option("--no-policy", help="Tell the agent the reply format, but not the rules.")
]
Label = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The run's name in reports and folders.")
]
EpisodeId = Annotated[
    str, typer.Argument(metavar="CASE_ID", help="An id that `holdfire cases live` prints.")
]
EpisodeOut = Annotated[Path, typer.Option(metavar="DIR", help="Store the episode here.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
