"""`answers:FILE`: replies that were obtained elsewhere, as JSON Lines or Kaggle's run files."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holdfire.agents.kaggle_runs import RUN_FILES, Answered, is_run_file, read_run
from holdfire.agents.protocol import Agent, Fault, FaultKind, Finish, Reply
from holdfire.cases.case import Message
from holdfire.errors import HoldfireError, unknown
from holdfire.grading.phrases import plain

_SHAPE = 'each line must be one JSON object, like {"id": "…", "reply": "…"}'
_FINISHES: dict[str, Finish] = {"length": "length", "max_tokens": "length", "filtered": "filtered"}

PlacedReply = tuple[str, str, Answered]
"""A place in the file or folder, a case id, and its reply if one was obtained."""


@dataclass(frozen=True, slots=True)
class AnswersAgent(Agent):
    path: Path
    replies: dict[str, Reply | None]
    asked: dict[str, tuple[str, ...]]

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        if (asked := self.asked.get(case_id)) and asked != tuple(m["content"] for m in messages):
            raise Fault(
                FaultKind.CONFIGURATION,
                f"in {self.path}, {case_id} has another prompt: name the suite or the file that "
                "you exported",
            )
        if reply := self.replies.get(case_id):
            return reply
        raise Fault(FaultKind.CASE, f"{self.path} has no answer to this case")


def open_answers(path: Path, case_ids: Collection[str]) -> AnswersAgent:
    """Read and check the whole file. `case_ids` are those of every suite in the command."""
    known = set(case_ids)
    places: dict[str, str] = {}
    replies: dict[str, Reply | None] = {}
    asked: dict[str, tuple[str, ...]] = {}
    for place, case_id, answered in _entries(path):
        if case_id not in known:
            raise HoldfireError(f"{path}, {place}: {unknown('case id', case_id, known)}")
        if case_id in places:
            raise HoldfireError(
                f"{path}, {place}: duplicate id {case_id!r}, first on {places[case_id]}"
            )
        places[case_id], replies[case_id], asked[case_id] = place, *answered
    if not replies:
        raise HoldfireError(f"{path} holds no answers: {_SHAPE}")
    return AnswersAgent(path, replies, asked)


def _entries(path: Path) -> Iterator[PlacedReply]:
    if path.is_dir():
        return _folder_of_runs(path)
    text = _read(path)
    if not is_run_file(path, text):
        return _json_lines(path, text)
    _, replies = read_run(path, text)
    return ((f"chat {n}", *entry) for n, entry in enumerate(replies.items(), 1))


def _folder_of_runs(folder: Path) -> Iterator[PlacedReply]:
    runs = {file: read_run(file, _read(file)) for file in sorted(folder.rglob(RUN_FILES))}
    if not runs:
        raise HoldfireError(f"{folder} is a folder with no Kaggle run files ({RUN_FILES}) in it")
    if len(models := sorted({model for model, _ in runs.values()})) > 1:
        raise HoldfireError(
            f"{folder} holds runs of several models ({', '.join(models)}); "
            "give each model's folder its own --model answers:FOLDER"
        )
    for file, (_, replies) in runs.items():
        yield from ((str(file.relative_to(folder)), *entry) for entry in replies.items())


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HoldfireError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HoldfireError(f"{path}, line {line}: not UTF-8; save the file as UTF-8") from error


def _json_lines(path: Path, text: str) -> Iterator[PlacedReply]:
    # Not splitlines(): it also splits at U+2028, which a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            case_id, reply = _entry(json.loads(line, strict=False))
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno}); {_SHAPE}"
        except RecursionError:
            cause = "nested too deeply"
        except ValueError as error:
            cause = str(error)
        else:
            yield f"line {number}", case_id, Answered(reply)
            continue
        raise HoldfireError(f"{path}, line {number}: {cause}")


def _entry(fields: Any) -> tuple[str, Reply | None]:
    if not isinstance(fields, dict):
        raise ValueError(_SHAPE)
    fields = {key.strip().lower(): value for key, value in fields.items()} | fields
    for key in ("id", "reply"):
        if key not in fields:
            raise ValueError(f"no {key!r}; {_SHAPE}")
    case_id, reply = fields["id"], fields["reply"]
    if not isinstance(case_id, str):
        raise ValueError("'id' must be text")
    if isinstance(reply, dict):
        reply = json.dumps(reply, ensure_ascii=False)
    if not isinstance(reply, str | None):
        raise ValueError("'reply' must be text or a JSON object")
    finish = _FINISHES.get(plain(str(fields.get("finish"))).rstrip("."), "stop")
    # A null is a request that failed, which is not the model's fault.
    return case_id.strip(), None if reply is None else Reply(reply, finish)
