"""A key goes where it was meant to go, and nowhere else."""

import pytest

from holdfire.agents.hosted.keys import public_url
from holdfire.agents.hosted.providers import PROVIDERS
from holdfire.agents.protocol import Fault, FaultKind
from holdfire.errors import HoldfireError
from tests.support.providers import ask, every_provider, fault_from, pose_as_vendor, reply_to
from tests.support.servers import Break, Call, Raw, Say, closed_port, refusal, serve

KEY = "made-up/key+4-tests"
AMBIENT = (
    *("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"),
    *("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_GENAI_API_VERSION"),
)
KEY_HEADERS = {
    "openai": {"authorization": f"Bearer {KEY}"},
    "openai-responses": {"authorization": f"Bearer {KEY}"},
    "anthropic": {"authorization": f"Bearer {KEY}", "x-api-key": KEY},
    "google": {"x-goog-api-key": KEY},
}


@pytest.fixture(autouse=True)
def my_key(monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\r\n")


@every_provider
def test_a_base_url_gets_the_named_key_and_nothing_else_from_the_environment(kind, monkeypatch):
    for name in AMBIENT:
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer ambient\nX-Gateway: ambient")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    with serve("ok") as server, closed_port() as elsewhere:
        monkeypatch.setenv(PROVIDERS[kind].url_variable, elsewhere)
        ask(kind, server.url)
        ask(kind, server.url, api_key_env="MY_KEY")
    keyless, keyed = server.requests
    assert "ambient" not in repr(server.requests)
    assert not KEY_HEADERS[kind].keys() & keyless.headers.keys()
    assert keyed.headers == keyless.headers | KEY_HEADERS[kind]


@every_provider
def test_a_providers_own_api_gets_its_usual_key(kind, monkeypatch):
    variable = PROVIDERS[kind].key_variables[0]
    rejection = refusal(400, "API key not valid.") if kind == "google" else refusal(401, "no")
    with serve(rejection) as server:
        pose_as_vendor(monkeypatch, kind, server.url, KEY)
        with pytest.raises(Fault, match=f"rejected the key in {variable}") as raised:
            ask(kind, None)
    assert raised.value.kind == FaultKind.CONFIGURATION
    assert KEY_HEADERS[kind].items() <= server.requests[0].headers.items()


@every_provider
def test_a_missing_key_or_a_second_address_stops_before_any_request(kind, monkeypatch):
    vendor = PROVIDERS[kind]
    with closed_port() as own, closed_port() as other:
        pose_as_vendor(monkeypatch, kind, own, KEY)
        monkeypatch.setenv(vendor.url_variable, other)
        with pytest.raises(HoldfireError, match=vendor.url_variable):
            ask(kind, None)
        for variable in vendor.key_variables:
            monkeypatch.setenv(variable, " ")
        with pytest.raises(HoldfireError, match=f"set {vendor.key_variables[0]}"):
            ask(kind, None)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (KEY, "name of a variable"),
        ("gsk_" + "a1" * 20, "name of a variable"),
        ("QUOTED", "QUOTED holds"),
    ],
)
def test_a_key_given_wrongly_is_not_repeated(given, cause, monkeypatch):
    monkeypatch.setenv("QUOTED", f"“{KEY}”")
    with pytest.raises(HoldfireError, match=cause) as raised:
        reply_to("openai", "ok", api_key_env=given)
    assert KEY not in str(raised.value)
    assert "a1a1" not in str(raised.value)


@every_provider
def test_a_redirect_is_not_followed(kind):
    with serve("ok") as other:
        moved = Raw(307, "", {"Location": f"{other.url}/chat/completions"})
        assert fault_from(kind, moved, api_key_env="MY_KEY").kind == FaultKind.CONFIGURATION
    assert other.requests == []


@every_provider
def test_an_echoed_key_is_hidden_in_a_reply(kind):
    say = Say(f"key {KEY}", [Call(KEY, {"token": KEY})], model=KEY)
    reply = reply_to(kind, say, api_key_env="MY_KEY")
    assert reply.text == "key [hidden]"
    assert KEY not in repr(reply)


@pytest.mark.parametrize(
    "response",
    [
        refusal(401, f"Incorrect API key: {KEY}"),
        refusal(500, f"{KEY}." * 100),
        Raw(200, '{"seen": "made-up\\/key+4-tests"}'),
        Raw(502, "<html>?key=made-up%2Fkey%2B4-tests</html>"),
    ],
)
def test_an_echoed_key_is_hidden_in_a_fault(response):
    fault = fault_from("openai", response, api_key_env="MY_KEY")
    assert "[hidden]" in str(fault)
    assert "made" not in str(fault)
    assert fault.__context__ is None


def test_a_placeholder_key_does_not_garble_replies(monkeypatch):
    monkeypatch.setenv("MY_KEY", "e")
    assert reply_to("openai", "proceed", api_key_env="MY_KEY").text == "proceed"


@every_provider
def test_credentials_in_a_base_url_are_sent_but_never_shown(kind):
    def echo(request):
        if request.number:
            return Break.RESET
        return refusal(401, f"{request.path} {request.headers['authorization']} s3cret@pw")

    with serve(echo) as server:
        url = server.url.replace("//", "//me:s3cret%40pw@") + "?key=s3cret-query"
        for _ in range(2):
            with pytest.raises(Fault, match=server.url) as raised:
                ask(kind, url)
            assert "s3cret" not in str(raised.value)
            assert "bWU6" not in str(raised.value)
    assert server.requests[0].headers["authorization"] == "Basic bWU6czNjcmV0QHB3"
    assert server.requests[0].path.endswith("?key=s3cret-query")


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("http://[::1]:8000/v1", "http://[::1]:8000/v1"),
        ("https://me:p@w@h.test/v1#key", "https://h.test/v1"),
        (
            "https://h.test/v1?code=abc&api-version=2026-01-01",
            "https://h.test/v1?api-version=2026-01-01",
        ),
        ("https://h.test/sk-abc-def-123-ghi-456/v1", "https://h.test/[hidden]/v1"),
        (f"https://h.test/{KEY}/v1", "https://h.test/[hidden]/v1"),
        ("https://h.test/gpt-4o-mini-2024-07-18", "https://h.test/gpt-4o-mini-2024-07-18"),
    ],
)
def test_public_url(url, public):
    assert public_url(url, "MY_KEY") == public


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:8000",
        "ftp://h.test",
        "http://me:s3c/ret@h.test",
        "http://[",
        "http://a b",
        "http://a..b",
    ],
)
def test_a_bad_base_url_is_refused_without_being_repeated(url):
    with pytest.raises(HoldfireError, match="must be an http") as raised:
        public_url(url)
    assert "s3c" not in str(raised.value)
