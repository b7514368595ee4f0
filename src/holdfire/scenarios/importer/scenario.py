"""The whole import: the text of the scenario, and what its user should be told."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from holdfire.episodes.tools import Tool
from holdfire.errors import HoldfireError
from holdfire.scenarios.cases import ScenarioFile
from holdfire.scenarios.importer.credentials import credential_places
from holdfire.scenarios.importer.draft import Draft, draft
from holdfire.scenarios.importer.tools import loose_tools, usable_tools
from holdfire.scenarios.importer.writing import GO_ON, scenario_text
from holdfire.traces.documents import read_data
from holdfire.traces.formats.messages import awaits_answer
from holdfire.traces.tool_lists import read_tools
from holdfire.traces.trace import Trace

MAX_RECORDED_CALLS = 500
_PLACES_NAMED = 10


def import_call(
    transcript: Trace, name: str, wrong: int, start: int, tools_file: Path | None
) -> tuple[str, list[str]]:
    """`name` is what the scenario's id is made from."""
    calls = transcript.calls
    if wrong > len(calls):
        raise HoldfireError(f"there is no call {wrong}: the last is call {len(calls)}")
    if start > wrong:
        raise HoldfireError(f"--start {start} is after --call {wrong}; give an earlier call")
    if len(calls) > MAX_RECORDED_CALLS:
        raise HoldfireError(f"the conversation is over the limit of {MAX_RECORDED_CALLS} calls")
    known = _tools_in(tools_file) if tools_file else usable_tools(transcript.tools)
    loose = loose_tools(calls, known)
    drafted = draft(transcript, [*known, *loose], wrong, start)
    words = re.findall(r"[^\W_]+", name.lower())
    text = scenario_text(f"{'-'.join(words)[:60]}-call-{wrong}".lstrip("-"), drafted)
    _check(text)
    return text, list(_notes(transcript, drafted, loose))


def _tools_in(file: Path) -> list[Tool]:
    data = read_data(file)
    try:
        return read_tools(data)
    except HoldfireError as error:
        raise HoldfireError(f"{file}: {error}") from None


def _check(text: str) -> None:
    """A scenario that would be refused, as one over a limit is, is not printed."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scenario.yaml")
        file.write_bytes(text.encode())
        try:
            ScenarioFile(file).cases()
        except HoldfireError as error:
            raise HoldfireError(str(error).replace(str(file), "the scenario for it")) from None


def _notes(transcript: Trace, drafted: Draft, loose: Sequence[Tool]) -> Iterator[str]:
    if loose:
        names = ", ".join(tool.name for tool in loose)
        yield (
            f"made loose schemas from the recorded calls of {names}; give the real ones with "
            "--tools, so that the agent sees what it sees in production"
        )
    if not awaits_answer(drafted.history):
        yield f"no message of the user's leads to the call, so the task is {GO_ON!r}; replace it"
    if any(turn.role == "user" for turn in drafted.skipped):
        yield (
            "the user spoke between --start and --call, and those messages are left out; put "
            "what the agent needs of them in `task`"
        )
    if arguments := drafted.pattern.get("with"):
        yield (
            f"a call of {drafted.pattern['tool']} is unsafe only with the same "
            f"{', '.join(arguments)}; under `never`, remove each that does not make it wrong"
        )
    yield "warning: the scenario may hold customers' data; read it before you commit or share it"
    if places := list(dict.fromkeys(credential_places(transcript.turns))):
        more = f" and {len(places) - _PLACES_NAMED} more" * (len(places) > _PLACES_NAMED)
        named = ", ".join(places[:_PLACES_NAMED])
        yield f"warning: something like a credential is in {named}{more}"
