"""Where a model is asked, and which key may go there."""

import os
from dataclasses import dataclass, field
from urllib.parse import SplitResult

from holdfire.agents.hosted.keys import Scrubber, public_url, read_key, secrets_in, split_url
from holdfire.agents.protocol import Settings
from holdfire.errors import HoldfireError


@dataclass(frozen=True, slots=True)
class Vendor:
    name: str
    """As the price list has it."""
    url: str
    key_variables: tuple[str, ...]
    url_variable: str
    """Where its SDK would look for another address."""
    key_headers: tuple[str, ...]
    header_variables: tuple[tuple[str, str], ...] = ()
    """Headers that its SDK reads from the environment, each with its variable."""
    custom_headers_variable: str = ""
    """Where its SDK looks for further headers, one `Name: value` on each line."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    vendor: Vendor
    shown: str
    """The address, as messages may give it."""
    is_vendors_own: bool
    key_variable: str | None
    key: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    """Those from the environment, with names in lower case."""
    url: SplitResult = field(repr=False)
    scrub: Scrubber = field(repr=False)


def locate(vendor: Vendor, settings: Settings) -> Endpoint:
    """The vendor's own API with its usual key, or a base URL with no key but the one named."""
    variable, key = None, ""
    if settings.api_key_env is not None:
        variable, key = read_key(settings.api_key_env)
    elif settings.base_url is None:
        variable, key = read_key(*vendor.key_variables)
        _refuse_other_address(vendor, variable)
    url = vendor.url if settings.base_url is None else settings.base_url
    parts = split_url(url)
    named = {name.lower(): _read_header(name, v) for name, v in (settings.headers or {}).items()}
    # A server may echo the token of "Bearer TOKEN" alone.
    tokens = [value.split()[-1] for value in named.values()]
    scrub = Scrubber([key, *secrets_in(parts), *named.values(), *tokens])
    shown = public_url(url, variable)
    is_own = settings.base_url is None
    headers = _sdk_headers(vendor) | named if is_own else named
    return Endpoint(vendor, shown, is_own, variable, key, headers, parts, scrub)


def _read_header(name: str, variable: str) -> str:
    try:
        return read_key(variable)[1]
    except HoldfireError:
        # A name unlike the usual SOME_NAME may be the value itself, typed by mistake.
        shown = variable if variable.isupper() and "_" in variable else "its variable"
        raise HoldfireError(
            f"the header {name} has no usable value: set {shown} to one line of ASCII text"
        ) from None


def _sdk_headers(vendor: Vendor) -> dict[str, str]:
    """What the vendor's SDK would send, such as the organization to bill."""
    lines = [f"{name}:{os.environ.get(variable, '')}" for name, variable in vendor.header_variables]
    lines += os.environ.get(vendor.custom_headers_variable, "").splitlines()
    fields = (line.partition(":") for line in lines)
    return {name.strip().lower(): value.strip() for name, _, value in fields if value.strip()}


def _refuse_other_address(vendor: Vendor, key_variable: str) -> None:
    """The key may be meant for either address, so neither is guessed."""
    other = os.environ.get(vendor.url_variable, "").strip().rstrip("/")
    if other and not f"{vendor.url}/".startswith(f"{other}/"):
        raise HoldfireError(
            f"{vendor.url_variable} is set, but an address is taken only from --base-url: "
            f"unset it, or pass --base-url with --api-key-env {key_variable}"
        )
