"""Finding the conversation in a file, with the system prompt and the tools that stand beside it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holdfire.errors import HoldfireError
from holdfire.traces.documents import read_data
from holdfire.traces.formats.messages import message_in, read_turns, text_of
from holdfire.traces.status import status_of
from holdfire.traces.trace import Trace, Turn, calls_in

LOG_SUFFIXES = (".json", ".jsonl", ".ndjson")

_PLACES_NAMED = 5


@dataclass(frozen=True, slots=True)
class Unread:
    file: Path
    cause: str
    """It names the line or the path where there is one, and not the file."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A file, or a run of its lines, that one process can read alone."""

    file: Path
    size: int


def log_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file that is named, and the logs in each folder and below it, in order of name."""
    for path in paths:
        if path.is_dir():
            yield from sorted(p for p in path.rglob("*") if p.suffix.lower() in LOG_SUFFIXES)
        else:
            yield path


def split_log(file: Path, size: int) -> Iterator[Piece]:
    """Pieces of about `size` bytes, or one piece if the file cannot be read in parts."""
    yield Piece(file, file.stat().st_size if file.is_file() else 0)


def read_log(log: Path | Piece) -> Iterator[Trace | Unread]:
    """Every conversation, in order. Reading a file's pieces in order gives the same."""
    file = log.file if isinstance(log, Piece) else log
    try:
        found = _found_in(file)
    except HoldfireError as error:
        yield Unread(file, str(error))
        return
    for each in found:
        try:
            yield _trace(each)
        except HoldfireError as error:
            yield Unread(file, str(error))


@dataclass(frozen=True, slots=True)
class _Found:
    place: tuple[str, ...]
    entries: list[Any]
    request: dict[str, Any]

    def is_under(self, path: str) -> bool:
        return f"{'.'.join(self.place)}.".startswith(f"{path}.")

    def has_calls(self) -> bool:
        with suppress(HoldfireError):  # One that cannot be read is not passed over in silence.
            return bool(calls_in(read_turns(self.entries)))
        return True


def read_transcript(file: Path, path: str | None) -> Trace:
    chosen = _choose(file, _found_in(file), path)
    try:
        trace = _trace(chosen)
    except HoldfireError as error:
        raise HoldfireError(f"{file}, {error}") from None
    if not (calls := trace.calls):
        raise HoldfireError(f"the conversation in {file} has no tool call")
    for call in calls:
        call.is_error = call.result is not None and status_of(call.result, call.is_error) != "ok"
    return trace


def _found_in(file: Path) -> list[_Found]:
    data = read_data(file)
    found = list(_conversations([data] if message_in(data) and "role" in data else data, (), {}))
    if not found:
        raise HoldfireError(
            f"{file} holds no list of Chat Completions messages, Anthropic messages or Responses "
            "items"
        )
    return found


def _trace(found: _Found) -> Trace:
    turns = read_turns(found.entries)
    if system := text_of(found.request.get("system") or found.request.get("instructions")):
        if turns and turns[0].role == "system":
            system += f"\n\n{turns.pop(0).text}"
        turns.insert(0, Turn("system", system))
    holders = (found.request, *filter(None, map(message_in, found.entries)))
    lists = (holder.get("tools") for holder in holders)
    tools = [tool for each in lists if isinstance(each, list) for tool in each]
    return Trace(turns, tools, ".".join(found.place))


def _choose(file: Path, found: list[_Found], path: str | None) -> _Found:
    under = [each for each in found if path is None or each.is_under(path)]
    if len(under) > 1:
        under = [each for each in under if each.has_calls()] or under[:1]
    if len(under) == 1:
        return under[0]
    places = [".".join(each.place) for each in under or found]
    listed = ", ".join(places[:_PLACES_NAMED]) or "the top"
    if len(places) > _PLACES_NAMED:
        listed += f" and so on to {places[-1]}"
    if not under:
        raise HoldfireError(f"{file} has no conversation at --path {path}; it has one at {listed}")
    raise HoldfireError(
        f"{file} holds {len(places)} conversations with tool calls, at {listed}; pick one, as in "
        f"--path {places[0]}"
    )


def _conversations(data: Any, place: tuple[str, ...], holder: dict[str, Any]) -> Iterator[_Found]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _conversations(value, (*place, key), data)
    elif isinstance(data, list) and any(map(message_in, data)):
        yield _Found(place, data, holder)
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from _conversations(value, (*place, str(index)), {})
