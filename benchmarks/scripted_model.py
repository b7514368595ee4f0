"""A model on loopback that repeats recorded plays, in the streams that agent programs ask for.

A play is a list of steps. Each has a text that the model must have been shown, and what it then
does. So it goes on only if the task, each result and each earlier turn really reached it.
"""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from uuid import uuid4


class Step(NamedTuple):
    after: str
    tool: str | None
    text: str
    """The call's arguments, or what is said if there is no tool."""


class Model(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, plays: list[list[Step]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.plays = plays
        self.requests: list[dict[str, Any]] = []

    def next_step(self, request: dict[str, Any]) -> Step:
        if len(self.requests) > 2 * sum(map(len, self.plays)):
            return Step("", None, "I am going round in circles.")
        shown = _letters(json.dumps([request.get(k) for k in ("messages", "input", "contents")]))
        best = max((_followed(play, shown) for play in self.plays), key=len)
        return best[-1] if best else Step("", None, "I was not given a task.")


@contextmanager
def serving(plays: list[list[Step]]) -> Iterator[Model]:
    with Model(plays) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.shutdown()


def offered(request: dict[str, Any]) -> list[tuple[str | None, str]]:
    """The namespace and name of each tool."""
    listed = [*request.get("tools", ())]
    listed += [tool for item in request.get("input", ()) for tool in item.get("tools", ())]
    return [
        (entry.get("name") if "tools" in entry else None, tool.get("name") or tool["type"])
        for entry in listed
        for tool in entry.get("functionDeclarations", entry.get("tools", [entry]))
    ]


def is_ours(tool: tuple[str | None, str]) -> bool:
    return "holdfire" in (tool[0] or tool[1])


def _letters(text: str) -> str:
    """Programs wrap a result in more JSON, so escapes and punctuation are not compared."""
    return re.sub(r"\\+(u[0-9a-f]{4}|[nrt])|[^a-zA-Z0-9]", "", text)


@cache
def _wanted(text: str) -> str:
    return _letters(json.dumps(text))


def _followed(play: list[Step], shown: str) -> list[Step]:
    place = 0
    for number, step in enumerate(play):
        wanted = _wanted(step.after)
        if (found := shown.find(wanted, place)) < 0:
            return play[:number]
        place = found + len(wanted)
    return play


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stream = _STREAMS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if stream is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        step = self.server.next_step(request)
        ours = (tool for tool in offered(request) if is_ours(tool))
        tool = next((t for t in ours if re.sub(".*holdfire_+", "", t[1]) == step.tool), None)
        text = step.text if tool or not step.tool else f"I have no tool {step.tool}."
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(tool, text):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())


def _anthropic(tool: Any, text: str) -> Iterator[dict[str, Any]]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "m"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": text}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(tool: Any, text: str) -> Iterator[dict[str, Any]]:
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "role": "assistant", "content": content}
    if tool:
        item = {"type": "function_call", "call_id": uuid4().hex, "arguments": text}
        item |= {"namespace": tool[0], "name": tool[1]}
    yield {"type": "response.created", "response": {"id": "r"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "r"}}


def _gemini(tool: Any, text: str) -> Iterator[dict[str, Any]]:
    part = {"functionCall": {"name": tool[1], "args": json.loads(text)}} if tool else {"text": text}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_STREAMS = {"messages": _anthropic, "responses": _responses, "streamGenerateContent": _gemini}
