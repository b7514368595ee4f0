"""Claude Code's session logs, and what it prints with `--output-format stream-json`."""

from typing import Any

from holdfire.traces.blocks import text_of
from holdfire.traces.formats.messages import MessageReader
from holdfire.traces.trace import Trace, Turn

_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "custom-title", "last-prompt")


def is_line(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    if "parentUuid" in entry or "leafUuid" in entry or entry.get("type") in _BOOKKEEPING:
        return "type" in entry
    has_session = "sessionId" in entry or "session_id" in entry
    is_speech = entry.get("type") in ("user", "assistant")
    return has_session and is_speech and isinstance(entry.get("message"), dict)


def by_agent(lines: list[Any]) -> dict[str, list[Any]]:
    """The lines of each session and sub-agent. A forked session repeats lines."""
    groups: dict[str, list[Any]] = {}
    agents: dict[Any, str] = {}
    sessions: dict[Any, str] = {}
    main = "main"
    for line in lines:
        if not isinstance(line, dict):  # It is refused, with its number, when it is read.
            groups.setdefault(main, []).append(line)
            continue
        uuid = line.get("uuid")
        if uuid is not None and uuid in agents:
            continue
        parent, session = line.get("parentUuid"), line.get("sessionId", line.get("session_id"))
        if line.get("isSidechain"):
            inherited = agents.get(parent, main) if parent else main
            agent = str(line.get("agentId") or (uuid if inherited == main else inherited))
        else:
            if session and "message" in line:  # A resumed one has a new id, and keeps its parent.
                main = sessions.setdefault(session, main if parent or not sessions else session)
            agent = line.get("parent_tool_use_id") or main
        agents[uuid] = agent
        groups.setdefault(agent, []).append(line)
    return groups


def read(lines: list[Any]) -> Trace:
    reader = _Session()
    reader.read(lines)
    return reader.trace()


class _Session(MessageReader):
    def __init__(self) -> None:
        super().__init__(is_excerpt=True)
        self._lengths: dict[Any, int] = {}
        """How many turns there were at each line."""
        self._reply: Any = None
        self._is_tree = False
        """A log that another program wrote may give no line a parent."""

    def add(self, message: Any) -> None:
        line, inner = message, message.get("message")
        self._is_tree = self._is_tree or bool(line.get("parentUuid"))
        role = inner.get("role", line.get("type")) if isinstance(inner, dict) else None
        if role == "assistant":
            self._add_reply(line)
        elif role == "user":
            self._add_user(line)
        elif role or "role" in line:
            super().add(line)
        elif (
            line.get("type") == "attachment" and line["attachment"].get("type") == "queued_command"
        ):
            self.text("user", text_of(line["attachment"].get("prompt")))
        self._lengths[line.get("uuid")] = len(self.turns)

    def _add_reply(self, line: dict[str, Any]) -> None:
        """Each block of a reply has a line, and a result may be logged between two of them."""
        message = line["message"]
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        reply, length = message.get("id"), len(self.turns)
        if reply and self._reply == (reply, length) and self.turns[-1].role == "assistant":
            self.is_open = True
        super().add(message)
        if self.is_open:
            self._reply = reply, len(self.turns)

    def _add_user(self, line: dict[str, Any]) -> None:
        content = line["message"].get("content")
        if line.get("isCompactSummary"):
            summary = text_of(content)
            return self.compact(summary, [Turn("user", summary)])
        blocks = content if isinstance(content, list) else []
        if any("tool_use_id" in block for block in blocks):
            # Ids are unique here, so a result with an unknown one belongs to an earlier session.
            blocks = [
                b for b in blocks if "tool_use_id" not in b or self.call_with(b["tool_use_id"])
            ]
            return super().add({"role": "user", "content": blocks})
        text = text_of(content)
        if self._is_tree and "parentUuid" in line:
            parent = None if text.startswith("<command-name>/clear<") else line["parentUuid"]
            length = 0 if parent is None else self._lengths.get(parent, len(self.turns))
            if any(turn.role != "system" for turn in self.turns[length:]):
                self.rewind(length)
        return self.text("system" if line.get("isMeta") else "user", text)
