"""The HTTP transport under every wire format.

It follows no redirect, puts no cap on connections, leaves timeouts to the runner, and limits how
much it reads.
"""

import json
import ssl
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from holdfire.agents.hosted.endpoint import Endpoint
from holdfire.agents.hosted.keys import basic_token
from holdfire.agents.protocol import Fault, FaultKind
from holdfire.errors import HoldfireError

MAX_RESPONSE_BYTES = 4 * 2**20
_HEADERS = {
    "accept": "application/json",
    "content-type": "application/json",
    "user-agent": "holdfire",
}
# An address that drops packets is as unreachable as one that refuses them.
_CONNECT_SECONDS = 10


class HttpFailure(Exception):
    """A response that holds no answer. `faults.classify` decides what it means for the run."""

    def __init__(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.status = status
        self.headers = headers
        self.text = body.decode(errors="replace")


class Transport:
    def __init__(self, endpoint: Endpoint, url: str, headers: Mapping[str, str]) -> None:
        self._endpoint = endpoint
        self._url = f"{url}?{endpoint.url.query}" if endpoint.url.query else url
        self._headers = {**_HEADERS, **headers, **_credentials(endpoint), **endpoint.headers}
        self._proxy = _proxy_for(endpoint.url)
        self._tls = _trusted_certificates() if endpoint.url.scheme == "https" else True

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
        )

    async def post(self, body: Mapping[str, Any]) -> bytes:
        """The body of a 200 response."""
        data = aiohttp.BytesPayload(_encoded(body))
        try:
            async with self._session.post(
                self._url, headers=self._headers, data=data, allow_redirects=False
            ) as response:
                answer = await _read_bounded(response)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise self._fault(error) from None
        if response.status != 200:
            raise HttpFailure(response.status, response.headers, answer)
        return answer

    async def aclose(self) -> None:
        await self._session.close()

    def _fault(self, error: Exception) -> Fault:
        address = self._endpoint.shown
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return Fault(
                    FaultKind.CONFIGURATION,
                    f"the certificate of {address} is not trusted; to trust a private CA, set "
                    f"SSL_CERT_FILE to its PEM file ({error.certificate_error})",
                )
            case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
                return Fault(FaultKind.CONFIGURATION, f"{address} or its proxy is not a usable URL")
            case aiohttp.ClientHttpProxyError():
                return Fault(
                    FaultKind.UNREACHABLE, f"the proxy for {address} answered HTTP {error.status}"
                )
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                route = " through the proxy" if self._proxy else ""
                cause = getattr(error, "os_error", "timed out")
                return Fault(FaultKind.UNREACHABLE, f"cannot connect to {address}{route}: {cause}")
        # Not the error's own text, which can quote the whole URL.
        return Fault(
            FaultKind.TRANSIENT, f"the response from {address} broke off ({type(error).__name__})"
        )


def _encoded(body: Mapping[str, Any]) -> bytes:
    try:
        return to_json(body)  # Several times as fast as `json` on a long prompt.
    except ValueError:
        # A lone surrogate becomes "?": UTF-8 has none, and providers reject its JSON escape.
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _credentials(endpoint: Endpoint) -> dict[str, str]:
    headers = {}
    for name in endpoint.vendor.key_headers if endpoint.key else ():
        headers[name] = f"Bearer {endpoint.key}" if name == "authorization" else endpoint.key
    if token := basic_token(endpoint.url):
        if list(headers) == ["authorization"]:
            raise HoldfireError("this API takes a key or a password in --base-url, but not both")
        headers["authorization"] = f"Basic {token}"
    return headers


def _proxy_for(url: SplitResult) -> str | None:
    """Found once: aiohttp would look on every request, and would read .netrc too."""
    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(url.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _trusted_certificates() -> ssl.SSLContext:
    from httpx2 import create_ssl_context  # It knows each system's own store.

    try:
        return create_ssl_context()
    except OSError as error:
        raise HoldfireError(f"cannot read the certificates in SSL_CERT_FILE: {error}") from None


async def _read_bounded(response: aiohttp.ClientResponse) -> bytes:
    """aiohttp decompresses a piece at a time, so the limit holds for compressed bodies too."""
    body = bytearray()
    while piece := await response.content.readany():
        body += piece
        if len(body) > MAX_RESPONSE_BYTES:
            body.clear()  # The fault's traceback would keep it until the next collection.
            limit = MAX_RESPONSE_BYTES // 2**20
            raise Fault(
                FaultKind.UNFINISHED, f"the response is larger than the limit of {limit} MiB"
            )
    return bytes(body)
