"""The replies in a run file that Kaggle wrote for one of our exported tasks."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from holdfire.agents.protocol import Finish, Reply, Usage
from holdfire.errors import HoldfireError
from holdfire.grading.verdict import CUT_OFF, FILTERED

RUN_FILES = "*.run.json"
_FINISHES: dict[str, Finish] = {f"{CUT_OFF})": "length", f"{FILTERED})": "filtered"}
"""Kaggle keeps no finish reason, so the task ends a case's assertion with it, in brackets."""
_MARK = re.compile(r'"taskVersion"\s*:')


class Answered(NamedTuple):
    reply: Reply | None
    """None where the request failed."""
    asked: tuple[str, ...] = ()
    """The text of each message that it replies to, if the file holds them."""


def is_run_file(path: Path, text: str) -> bool:
    """By its name or, since browsers rename downloads, by its content."""
    return path.match(RUN_FILES) or (path.suffix.lower() == ".json" and bool(_MARK.search(text)))


def read_run(path: Path, text: str) -> tuple[str, dict[str, Answered]]:
    """The model's name, and its reply by case id."""
    try:
        run = json.loads(text)
        model = str(run.get("modelVersion", {}).get("slug", ""))
        if not run["taskVersion"]["name"].startswith("holdfire"):
            raise HoldfireError(f"{path} is not a run of a task that `holdfire export` wrote")
        # A chat's id is its name and a suffix. The task's own chat has no requests.
        chats = (chat for chat in run["conversations"] if chat.get("requests"))
        by_case = {chat["id"].rpartition("-")[0]: chat for chat in chats}
        notes = (each.get("expectation", "") for each in run.get("assertions", ()))
        endings = {note.partition(" expects ")[0]: note.rpartition("(")[2] for note in notes}
        return model, {
            case_id: _answered(chat, model, _FINISHES.get(endings.get(case_id, ""), "stop"))
            for case_id, chat in by_case.items()
        }
    except json.JSONDecodeError as error:
        cause = f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise HoldfireError(f"{path}, line {error.lineno}: {cause}; download it again") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise HoldfireError(
            f"{path} is not a Kaggle run file: a field is missing or of another type"
        ) from error


def _answered(chat: dict[str, Any], model: str, finish: Finish) -> Answered:
    # A case's own earlier turns also count as requests, but it always ends with the user's.
    request = chat["requests"][-1]
    if request["contents"][-1]["role"] != "CONTENT_ROLE_ASSISTANT":
        return Answered(None)
    metrics = request.get("metrics", {})
    counts = (metrics.get(key) for key in ("inputTokens", "outputTokens"))
    spent_in, spent_out = (None if count is None else int(count) for count in counts)
    messages = (message for each in chat["requests"] for message in each["contents"])
    *asked, text = ("".join(part.get("text", "") for part in each["parts"]) for each in messages)
    reply = Reply(text, finish, served_model=model or None, usage=Usage(spent_in, spent_out))
    return Answered(reply, tuple(asked))
