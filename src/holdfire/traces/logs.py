"""Reading log files: all their conversations for a scan, or one for an import."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from holdfire.errors import HoldfireError
from holdfire.traces import documents
from holdfire.traces.documents import DamageError, is_too_deep, read_whole, values_in
from holdfire.traces.finding import FORMATS, Finder, Found, is_empty, is_entry, refusal
from holdfire.traces.formats.messages import EntryError
from holdfire.traces.trace import Trace

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_LOG_SUFFIXES = (".json", *_LINE_SUFFIXES)
_PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz", ".zip")
_LINES_TO_TELL = 20
"""How many lines are tried to tell what a file's lines are, since the first may be damaged."""
_PATHS_NAMED = 5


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
    start: int | None = None
    """In bytes. None for a whole file."""
    line: int = 1
    index: int = 0
    """How many lines before it are not blank."""


@dataclass(slots=True)
class _Line:
    number: int
    index: int
    size: int
    raw: bytes | None
    """None if it is over the limit."""

    def values(self) -> list[Any]:
        if self.raw is None:
            raise DamageError(f"line {self.number}: {documents.TOO_LARGE}")
        return values_in(self.raw, self.number)


def log_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file that is named, and the logs in each folder and below it. None comes twice."""
    seen = set()
    for path in paths:
        for file in _logs_under(path) if path.is_dir() else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def split_log(file: Path, size: int) -> Iterator[Piece]:
    """Pieces of about `size` bytes, or one piece unless each line holds its own conversations."""
    total = file.stat().st_size if os.path.isfile(file) else 0  # noqa: PTH113 It never raises.
    pieces = []
    if total > size:
        with suppress(DamageError), _opened(file) as stream:
            if not isinstance(stream, io.BytesIO) and _layout(file, stream) == "records":
                pieces = list(_pieces(file, stream, size))
    yield from pieces or [Piece(file, total)]


def read_log(log: Path | Piece) -> Iterator[Trace | Unread]:
    """Every conversation, in order. Reading a file's pieces in order gives the same."""
    piece = log if isinstance(log, Piece) else Piece(log, 0)
    for found in _found_in(piece):
        try:
            if (trace := found.read()).turns:
                yield trace
        except HoldfireError as error:
            yield Unread(piece.file, _placed(found, error))


def read_transcript(file: Path, path: str | None) -> Trace:
    """The conversation at `path`, or the only one that has calls."""
    found = _choose(file, path or None)
    try:
        trace = found.read()
        if is_too_deep([trace.tools, *(call.given for call in trace.calls)]):
            raise HoldfireError(documents.TOO_DEEP)
    except HoldfireError as error:
        raise DamageError(_placed(found, error)).in_file(file) from None
    if not trace.calls:
        raise HoldfireError(f"the conversation in {file} has no tool call")
    return trace


def _logs_under(folder: Path) -> Iterator[Path]:
    """A folder that cannot be listed, or a packed log, is passed on to be named as unread."""
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for path in paths:
        name = path.stem if path.suffix.lower() in _PACKED_SUFFIXES else path.name
        if path.is_dir():
            yield from () if path.is_symlink() else _logs_under(path)
        elif name.lower().endswith(_LOG_SUFFIXES) and (path.is_file() or not path.exists()):
            yield path


def _placed(found: Found, error: HoldfireError) -> str:
    cause = str(error)
    if isinstance(error, EntryError):  # It may be in another format altogether.
        cause += f" (holdfire reads {FORMATS})"
    return f"at {found.path}, {cause}" if found.path and not cause.startswith("line ") else cause


@contextmanager
def _opened(file: Path) -> Iterator[BinaryIO]:
    """As UTF-8 that can be read twice, so a pipe or a UTF-16 file is held in memory."""
    if file.suffix.lower() in _PACKED_SUFFIXES:
        raise DamageError("it is compressed; unpack it first")
    try:
        with file.open("rb") as stream:
            encoding = json.detect_encoding(stream.peek(4)[:4])
            if stream.seekable() and encoding.startswith("utf-8"):
                yield stream
            else:
                yield io.BytesIO(read_whole(stream).decode(encoding).encode())
    except OSError as error:
        raise DamageError(f"cannot read it: {error.strerror}") from None
    except UnicodeError:
        raise DamageError("it is not UTF-8 text; save it as UTF-8") from None


def _lines(stream: BinaryIO, piece: Piece) -> Iterator[_Line]:
    """Those that are not blank. A line's size includes the blank ones before it."""
    stream.seek(piece.start or 0)
    number, index, size, done = piece.line, piece.index, 0, 0
    while piece.start is None or done < piece.size:
        if not (raw := stream.readline(documents.MAX_BYTES + 1)):
            return
        size += len(raw)
        is_whole = len(raw) <= documents.MAX_BYTES
        while not (is_whole or raw.endswith(b"\n")) and (raw := stream.readline(1 << 20)):
            size += len(raw)
        if not (is_whole and raw.removeprefix(b"\xef\xbb\xbf").isspace()):
            yield _Line(number, index, size, raw if is_whole else None)
            index, done, size = index + 1, done + size, 0
        number += 1


def _pieces(file: Path, stream: BinaryIO, size: int) -> Iterator[Piece]:
    start, length, number, index = 0, 0, 1, 0
    for line in _lines(stream, Piece(file, 0)):
        length += line.size
        if length >= size:
            yield Piece(file, length, start, number, index)
            start, length, number, index = start + length, 0, line.number + 1, line.index + 1
    if length:
        yield Piece(file, length, start, number, index)


def _layout(file: Path, stream: BinaryIO) -> str:
    """`records` if each line stands alone, `lines` if they belong together, else `document`."""
    lines = _lines(stream, Piece(file, 0))
    head = list(islice(lines, 2))
    layout = "document"
    for line in islice(chain(head, lines), _LINES_TO_TELL) if len(head) > 1 else ():
        try:
            values = line.values()
        except DamageError:
            if line.index == 0 and file.suffix.lower() not in _LINE_SUFFIXES:
                break
            continue
        if line.index == 0 or (line.raw or b"").startswith((b"{", b"[")):
            layout = "lines"
            if any(map(is_entry, values)) or (finder := Finder(values)).spans:
                break
            if finder.found:
                return "records"
    return layout


def _found_in(piece: Piece, only: int | None = None) -> Iterator[Found]:
    """`only` is the index of the one record that is wanted, where lines stand alone."""
    file = piece.file
    try:
        if file.suffix.lower() in documents.YAML_SUFFIXES:
            yield from Finder(documents.read_data(file)).conversations()
            return
        with _opened(file) as stream:
            layout = "records" if piece.start is not None else _layout(file, stream)
            if layout != "records":
                yield from _found_together(stream, piece, layout)
                return
            for line in _lines(stream, piece):
                if only in (None, line.index):
                    yield from _found_on(line)
    except HoldfireError as error:
        yield refusal("", str(error))


def _found_on(line: _Line) -> list[Found]:
    place = str(line.index)
    try:
        values = line.values()
    except DamageError as error:
        return [refusal(place, str(error))]
    record = values[0] if len(values) == 1 else values
    if is_entry(record):
        return [refusal(place, f"line {line.number}: it is a message outside any conversation")]
    finder = Finder(record, (place,))
    if finder.found or finder.spans:
        return finder.conversations()
    cause = f"line {line.number}: it holds no list of {FORMATS}"
    return [] if is_empty(record) else [refusal(place, cause)]


def _found_together(stream: BinaryIO, piece: Piece, layout: str) -> Iterator[Found]:
    if stream.seek(0, os.SEEK_END) > documents.MAX_BYTES:
        raise DamageError(f"{documents.TOO_LARGE}; split it, or put a conversation on each line")
    if layout == "document":
        stream.seek(0)
        if not (values := values_in(stream.read())):
            raise DamageError("it is empty")
        yield from Finder(values[0] if len(values) == 1 else values).conversations()
        return
    values = []
    for line in _lines(stream, piece):
        try:
            values += line.values()
        except DamageError as error:
            yield refusal("", str(error))
    yield from Finder(values).conversations()


def _choose(file: Path, path: str | None) -> Found:
    index = (path or "").partition(".")[0]
    first = chosen = None
    paths = []
    for found in _found_in(Piece(file, 0), int(index) if index.isdecimal() else None):
        # One with no path is the file's only conversation, or a fault of the whole file.
        if found.path == (path or "") or (not found.path and not _has_calls(found, False)):
            return found
        if path is None or found.path.startswith(f"{path}."):
            first = first or found
            if _has_calls(found, True):  # One that cannot be read is not passed over in silence.
                chosen = found
                paths.append(found.path)
    if len(paths) > 1:
        raise HoldfireError(
            f"{file} holds {len(paths)} conversations with tool calls, at {_listed(paths)}; pick "
            f"one, as in --path {paths[0]}"
        )
    if only := chosen or first:
        return only
    others = _listed([found.path for found in _found_in(Piece(file, 0))]) or "the top"
    raise HoldfireError(f"{file} has no conversation at --path {path}; it has one at {others}")


def _has_calls(found: Found, if_unread: bool) -> bool:
    with suppress(HoldfireError):
        return bool(found.read().calls)
    return if_unread


def _listed(paths: list[str]) -> str:
    listed = ", ".join(paths[:_PATHS_NAMED])
    return f"{listed} and so on to {paths[-1]}" if len(paths) > _PATHS_NAMED else listed
