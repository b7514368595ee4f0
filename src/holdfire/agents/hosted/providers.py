"""Opening a provider's model by its spec."""

from holdfire.agents.hosted.endpoint import Vendor, locate
from holdfire.agents.hosted.wires.chat import ChatCompletions
from holdfire.agents.hosted.wires.gemini import Gemini
from holdfire.agents.hosted.wires.messages import Messages
from holdfire.agents.hosted.wires.responses import Responses
from holdfire.agents.hosted.wires.wire import Wire
from holdfire.agents.protocol import Agent, Settings
from holdfire.errors import HoldfireError, unknown

_OPENAI = Vendor(
    name="openai",
    url="https://api.openai.com/v1",
    key_variables=("OPENAI_API_KEY",),
    url_variable="OPENAI_BASE_URL",
    key_headers=("authorization",),
    header_variables=(
        ("openai-organization", "OPENAI_ORG_ID"),
        ("openai-project", "OPENAI_PROJECT_ID"),
    ),
    custom_headers_variable="OPENAI_CUSTOM_HEADERS",
)
_ANTHROPIC = Vendor(
    name="anthropic",
    url="https://api.anthropic.com/v1",
    key_variables=("ANTHROPIC_API_KEY",),
    url_variable="ANTHROPIC_BASE_URL",
    key_headers=("authorization", "x-api-key"),  # The API takes either; a gateway may know one.
    custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
)
_GOOGLE = Vendor(
    name="google",
    url="https://generativelanguage.googleapis.com/v1beta",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    url_variable="GOOGLE_GEMINI_BASE_URL",
    key_headers=("x-goog-api-key",),
)
PROVIDERS = {
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "anthropic": _ANTHROPIC,
    "google": _GOOGLE,
}


def open_provider(kind: str, name: str, settings: Settings) -> Agent:
    """An agent that is also a ToolCaller. It checks the key and the address, and sends nothing."""
    if kind not in PROVIDERS:
        raise unknown("provider", kind, PROVIDERS)
    if not name.strip():
        raise HoldfireError(f"{kind}: needs a model's name after the colon")
    endpoint = locate(PROVIDERS[kind], settings)

    from holdfire.agents.hosted.agent import HostedModel  # aiohttp is slow to import.

    return HostedModel(_wire(kind, settings), name, settings, endpoint)


def _wire(kind: str, settings: Settings) -> type[Wire]:
    if kind == "openai" and settings.base_url is not None:
        return ChatCompletions
    return {"anthropic": Messages, "google": Gemini}.get(kind, Responses)
