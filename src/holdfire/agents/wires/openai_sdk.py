"""What Chat Completions and Responses have in common."""

import json
from contextlib import suppress
from typing import ClassVar
from uuid import uuid4

import httpx2
from openai import AsyncOpenAI

from holdfire.agents.wires.wire import Wire


class OpenAIWire(Wire):
    path: ClassVar[str]

    def connect(self, url: str, key: str, http: httpx2.AsyncClient) -> None:
        base_url = url.removesuffix(self.path)
        self._sdk = AsyncOpenAI(
            api_key=key, base_url=base_url, http_client=http, max_retries=0, timeout=None
        )

    async def post(self, body: bytes) -> bytes:
        return (await self._sdk.post(self.path, content=body, cast_to=httpx2.Response)).content


def new_call_id() -> str:
    """For a server that gives its calls no id, though it wants one on each result."""
    return f"call_{uuid4().hex[:24]}"


def repeatable(arguments: str) -> str:
    """Servers reject a history with arguments that are no JSON object, which would end the episode
    as an outage. The call's result tells the model what was wrong."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(arguments), dict):
            return arguments
    return "{}"
