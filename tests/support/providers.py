"""Asking a provider's adapter directly, from a test with no event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import pytest

from holdfire.agents.hosted.providers import PROVIDERS, open_provider
from holdfire.agents.protocol import Fault, Reply, Settings
from tests.support.servers import Scripted, serve

MESSAGES = [{"role": "system", "content": "The policy."}, {"role": "user", "content": "The case."}]
every_provider = pytest.mark.parametrize("kind", PROVIDERS)


def using(kind: str, job: Callable[[Any], Awaitable[Any]], name: str = "m", **settings: Any) -> Any:
    async def opened() -> Any:
        async with aclosing(open_provider(kind, name, Settings(**settings))) as agent:
            return await job(agent)

    return asyncio.run(opened())


def ask(kind: str, url: str | None, **settings: Any) -> Reply:
    return using(kind, lambda agent: agent.answer("id", MESSAGES), base_url=url, **settings)


def reply_to(kind: str, response: Scripted, **settings: Any) -> Reply:
    with serve(response) as server:
        return ask(kind, server.url, **settings)


def fault_from(kind: str, response: Scripted, **settings: Any) -> Fault:
    with serve(response) as server, pytest.raises(Fault) as raised:
        ask(kind, server.url, **settings)
    assert len(server.requests) == 1, "only the runner may try again"
    return raised.value


def pose_as_vendor(monkeypatch: pytest.MonkeyPatch, kind: str, url: str, key: str) -> None:
    """Move a provider's own API to a loopback server, and set its usual key."""
    vendor = replace(PROVIDERS[kind], url=url)
    monkeypatch.setitem(PROVIDERS, kind, vendor)
    monkeypatch.setenv(vendor.key_variables[0], key)
    monkeypatch.delenv(vendor.url_variable, raising=False)
