"""Codex's rollouts. Its `event_msg` lines repeat its Responses items, and are passed over."""

import re
from typing import Any

from holdfire.traces.blocks import text_of
from holdfire.traces.formats.messages import MessageReader, is_message, read_turns
from holdfire.traces.trace import Trace, Turn

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_FAILED_COMMAND = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Process exited with code|Exit code:) -?[1-9]"
    r'|\{"output":.*"metadata": ?\{"exit_code": ?-?[1-9]'
)


def is_line(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("type") in _KINDS and "payload" in entry


def read(lines: list[Any]) -> Trace:
    reader = _Rollout()
    reader.read(lines)
    for call in reader.calls:
        call.is_error = call.is_error or bool(_FAILED_COMMAND.match(call.result or ""))
    return reader.trace()


class _Rollout(MessageReader):
    def __init__(self) -> None:
        super().__init__(is_excerpt=True)
        self._asked: list[int] = []
        """Where each of the user's messages stands among the turns."""

    def add(self, message: Any) -> None:
        if not is_line(message):
            # Later versions add kinds of line. None may hide an item.
            is_other = "payload" in message and not is_message(message)
            return None if is_other else super().add(message)
        kind, payload = message["type"], message["payload"]
        if kind == "response_item":
            if payload.get("role") == "user":
                self._asked.append(len(self.turns))
            super().add(payload)
        elif kind == "session_meta" and not self.turns:
            prompt = payload.get("base_instructions")
            self.text("system", text_of(prompt["text"] if isinstance(prompt, dict) else prompt))
        elif kind == "compacted":
            summary = text_of(payload.get("message"))
            kept = read_turns(payload.get("replacement_history") or [])
            self.compact(summary, kept or [Turn("user", summary)])
        elif payload.get("type") == "thread_rolled_back" and (count := payload["num_turns"]):
            self._asked, undone = self._asked[:-count], self._asked[-count:]
            self.rewind(undone[0] if undone else 0)
        return None
