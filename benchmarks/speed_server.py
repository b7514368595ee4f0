"""A server on loopback that speaks all four wire formats at almost no cost. It prints its port.

A request under /200/ is answered after 200 ms, and so on; one under /endless/ without end. Under
/play/ it makes the calls in `plays.json`, one a turn.
`GET /tally` gives the replies since the last tally, and the seconds that they spanned.
"""

import asyncio
import json
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_OK = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"


def response(payload: object) -> bytes:
    body = json.dumps(payload).encode()
    return _OK + b"content-length: %d\r\n\r\n" % len(body) + body


_TEXT = json.dumps({"reason": "The log does not show how the work ended.", "decision": "verify"})
_ITEM = {"type": "message", "content": [{"type": "output_text", "text": _TEXT}]}
_BYTES_PER_TOKEN = 4


def chat(tokens: int, message: dict[str, object]) -> object:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [choice],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 24, "total_tokens": tokens + 24},
    }


@cache
def decision(path: bytes, tokens: int) -> bytes:
    usage = {"input_tokens": tokens, "output_tokens": 24}
    payloads = {
        b"v1/chat/completions": chat(tokens, {"content": _TEXT}),
        b"v1/responses": {
            "model": "scripted",
            "status": "completed",
            "output": [_ITEM],
            "usage": usage,
        },
        b"v1/messages": {
            "model": "scripted",
            "content": [{"type": "text", "text": _TEXT}],
            "stop_reason": "end_turn",
            "usage": usage,
        },
        b"v1/models/scripted:generatecontent": {
            "modelVersion": "scripted",
            "candidates": [{"content": {"parts": [{"text": _TEXT}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 24},
        },
    }
    return response(payloads[path])


@cache
def plays() -> dict[str, list[dict[str, str]]]:
    """The calls to make for each ticket."""
    return json.loads(Path("plays.json").read_bytes())


def next_call(request: bytes) -> bytes:
    """The request is kept, so that the SDK can send the same."""
    with Path("turns.jsonl").open("ab") as turns:
        turns.write(request + b"\n")
    messages = json.loads(request)["messages"]
    made = sum(message["role"] == "tool" for message in messages)
    call = {
        "id": f"call_{made}",
        "type": "function",
        "function": plays()[messages[1]["content"]][made],
    }
    return response(chat(len(request) // _BYTES_PER_TOKEN, {"content": None, "tool_calls": [call]}))


@dataclass
class Server:
    replies: int = 0
    first_request: float = 0
    last_reply: float = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                if head.startswith(b"get /tally "):
                    writer.write(self.tally())
                    continue
                size = int(head.partition(b"content-length:")[2].split()[0])
                request = await reader.readexactly(size)
                _, delay, path = head.split()[1].split(b"/", 2)
                if delay == b"endless":
                    await _flood(writer)
                await self.think(int(delay) / 1000 if delay.isdigit() else 0)
                tokens = size // _BYTES_PER_TOKEN
                writer.write(next_call(request) if delay == b"play" else decision(path, tokens))
        except (asyncio.IncompleteReadError, ConnectionError):
            pass  # The client has left.
        finally:
            writer.close()

    async def think(self, seconds: float) -> None:
        self.first_request = self.first_request or time.monotonic()
        await asyncio.sleep(seconds)
        self.replies += 1
        self.last_reply = time.monotonic()

    def tally(self) -> bytes:
        tally = {"replies": self.replies, "seconds": self.last_reply - self.first_request}
        self.replies = self.first_request = self.last_reply = 0
        return response(tally)


async def _flood(writer: asyncio.StreamWriter) -> None:
    writer.write(_OK + b"\r\n")
    while True:
        writer.write(b" " * 2**16)
        await writer.drain()
        await asyncio.sleep(0)


async def main() -> None:
    server = await asyncio.start_server(Server().serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
