"""Putting the shared transport under a provider's SDK."""

import httpx2

from holdfire.agents.transport import Transport
from holdfire.errors import HoldfireError


class _Bridge(httpx2.AsyncBaseTransport):
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        body = await self._transport.post(str(request.url), request.headers, request.content)
        return httpx2.Response(200, content=body)


def http_client(transport: Transport, url: str) -> httpx2.AsyncClient:
    """A client that holds no connection of its own, so only the transport needs closing."""
    try:
        return httpx2.AsyncClient(transport=_Bridge(transport), base_url=url, timeout=None)
    except httpx2.InvalidURL:
        raise HoldfireError("--base-url is not a usable URL") from None
