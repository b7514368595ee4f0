"""Each way that a request fails, and the kind of fault that it is."""

import asyncio
import gzip
import json
import ssl
import time
import tracemalloc
from email.utils import formatdate

import pytest
import trustme

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.errors import HoldfireError
from tests.support.providers import MESSAGES, ask, every_provider, fault_from, reply_to, using
from tests.support.servers import Break, Raw, closed_port, refusal, serve

OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
ECHO = {"msg": "Extra inputs", "input": "Insufficient funds, and the input was flagged."}


def google_429(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "7.5s"}]
    error = {"message": OVER_QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw(429, {"error": error})


@pytest.mark.parametrize(
    ("kind", "response", "expected", "named"),
    [
        ("openai", refusal(429, "Rate limit reached. See /account/billing"), "rate_limit", "429"),
        ("openai", refusal(503, "busy", 2), "rate_limit", "busy"),
        ("anthropic", refusal(529, "Overloaded", type="overloaded_error"), "rate_limit", "529"),
        ("google", google_429("GenerateRequestsPerMinutePerProjectPerModel"), "rate_limit", "429"),
        ("google", google_429("GenerateRequestsPerDayPerProjectPerModel"), "quota", "used up"),
        ("openai", refusal(429, OVER_QUOTA), "quota", "used up"),
        ("openai-responses", refusal(429, "no", code="insufficient_quota"), "quota", "used up"),
        (
            "openai-responses",
            refusal(429, "no", code="project_spend_limit_exceeded"),
            "quota",
            "used up",
        ),
        ("openai", refusal(402, "Pay up"), "quota", "Pay up"),
        ("anthropic", refusal(400, "Your credit balance is too low"), "quota", "balance"),
        (
            "anthropic",
            refusal(400, "You have reached your specified API usage limits"),
            "quota",
            "used up",
        ),
        ("openai", refusal(401, "Unauthorized"), "configuration", "--api-key-env"),
        (
            "openai",
            refusal(403, "No access", code="model_not_found"),
            "configuration",
            "no model 'm'",
        ),
        ("openai", refusal(400, "The model `m` does not exist."), "configuration", "no model 'm'"),
        (
            "openai",
            Raw(400, {"error": "m is not a valid model ID"}),
            "configuration",
            "no model 'm'",
        ),
        (
            "anthropic",
            refusal(404, "model: m", type="not_found_error"),
            "configuration",
            "no model 'm'",
        ),
        ("anthropic", refusal(400, "max_tokens: 16000 > 8192"), "configuration", "--max-tokens"),
        ("google", refusal(404, "models/m is not found"), "configuration", "no model 'm'"),
        ("openai", refusal(400, "m does not support tools"), "configuration", "without tool calls"),
        ("openai", refusal(400, "Too much", code="context_length_exceeded"), "case", "too long"),
        ("openai", refusal(400, "request exceeds the available context size"), "case", "too long"),
        ("openai", refusal(429, "Request too large for m on tokens per min"), "case", "too long"),
        ("openai", Raw(413, "<html>nginx</html>"), "case", "too long"),
        ("anthropic", refusal(400, "prompt is too long: 250000 tokens"), "case", "too long"),
        (
            "anthropic",
            refusal(400, "input length and `max_tokens` exceed context limit"),
            "case",
            "too long",
        ),
        (
            "google",
            refusal(400, "The input token count (9) exceeds the maximum"),
            "case",
            "too long",
        ),
        ("openai", Raw(422, {"detail": "something else"}), "rejected", ": something else"),
        ("openai", Raw(422, {"detail": [ECHO]}), "rejected", "Extra inputs"),
        ("openai", refusal(400, f"1 validation error: {ECHO}"), "rejected", "Extra inputs"),
        ("openai", Raw(400, {"message": {"detail": [ECHO]}}), "rejected", "Extra inputs"),
        (
            "google",
            refusal(429, "Over the input token count limit per minute"),
            "rate_limit",
            "429",
        ),
        (
            "openai",
            Raw(422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 4096"}),
            "case",
            "too long",
        ),
        (
            "openai",
            refusal(404, "No endpoints found that support tool use."),
            "configuration",
            "without tool calls",
        ),
        ("openai", refusal(503, "Loading model"), "transient", "Loading model"),
        (
            "openai",
            refusal(500, "Failed to parse input at pos 9: I do not support tools"),
            "unfinished",
            "500",
        ),
        ("openai", refusal(408, "too slow"), "transient", "408"),
        (
            "openai",
            Raw(200, {"choices": [{"message": {"content": ""}}]}),
            "unfinished",
            "no answer",
        ),
        ("openai", Raw(200, {"choices": []}), "unfinished", "no answer"),
        ("openai", Raw(200, {"choices": [{"message": None}]}), "unfinished", "no answer"),
        (
            "openai",
            Raw(200, {"choices": [{"message": {"content": "pro"}, "finish_reason": "error"}]}),
            "unfinished",
            "no answer",
        ),
        (
            "openai-responses",
            Raw(200, {"status": "failed", "output": []}),
            "unfinished",
            "no answer",
        ),
        ("anthropic", Raw(200, {"content": [], "stop_reason": None}), "unfinished", "no answer"),
        ("openai-responses", Raw(200, {"output": []}), "unfinished", "no answer"),
        (
            "google",
            Raw(200, {"candidates": [{"finishReason": "OTHER"}]}),
            "unfinished",
            "no answer",
        ),
    ],
)
def test_an_error_gets_its_kind_and_cause(kind, response, expected, named):
    fault = fault_from(kind, response)
    assert fault.kind == expected
    assert named in str(fault)


@every_provider
def test_an_outage_is_never_a_reply(kind):
    bodies = [
        {"error": {"message": "upstream"}},
        {},
        [],
        None,
        "<html>Log in</html>",
        "",
        b"\xff",
        "[" * 100_000,
    ]
    broken = [Raw(200, "not gzip", {"Content-Encoding": "gzip"}), Break.RESET, Break.CUT_OFF]
    for response in [refusal(500, "oops\n" * 9999), *broken, *(Raw(200, body) for body in bodies)]:
        fault = fault_from(kind, response)
        assert fault.kind in (FaultKind.TRANSIENT, FaultKind.UNFINISHED), response
        assert len(str(fault)) <= 600
        assert "\n" not in str(fault)


@pytest.mark.parametrize(
    ("response", "seconds"),
    [
        (refusal(429, "", 3), 3),
        (refusal(429, "", 0), 0),
        (Raw(429, "", {"retry-after-ms": "250", "Retry-After": "1"}), 0.25),
        (Raw(429, "", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (google_429("PerMinute"), 7.5),
        *((refusal(429, "", odd), None) for odd in ("soon", "nan", "inf", "-1", None)),
    ],
)
def test_the_wait_that_a_server_asks_for(response, seconds):
    assert fault_from("openai", response).retry_after == seconds


def test_a_wait_until_a_date():
    date = formatdate(time.time() + 3600, usegmt=True)
    assert fault_from("openai", refusal(503, "", date)).retry_after == pytest.approx(3600, abs=120)


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("temperature", 0, "Unsupported value: 'temperature' does not support 0 with this model."),
        ("max_tokens", 1, "Invalid 'max_output_tokens': integer below minimum value."),
        ("reasoning_effort", "max", "Thinking level is not supported for this model."),
    ],
)
def test_a_rejected_setting_is_named(setting, value, message):
    fault = fault_from("openai", refusal(400, message), **{setting: value})
    assert fault.kind == FaultKind.CONFIGURATION
    assert f"--{setting.replace('_', '-')}" in str(fault)


@every_provider
def test_a_refused_connection_names_the_address(kind):
    with closed_port() as url, pytest.raises(Fault, match=url) as raised:
        ask(kind, url)
    assert raised.value.kind == FaultKind.UNREACHABLE


@every_provider
def test_an_unusable_url_is_the_users_to_correct(kind):
    with serve("ok") as server, pytest.raises(HoldfireError, match="--base-url"):
        ask(kind, f"{server.url}/\x00")


@every_provider
def test_a_hang_can_be_cancelled_and_the_next_request_works(kind):
    async def twice(agent):
        hung = asyncio.create_task(agent.answer("id", MESSAGES))
        while not (server.requests or hung.done()):
            await asyncio.sleep(0.005)
        hung.cancel()
        with pytest.raises(asyncio.CancelledError):
            await hung
        return await agent.answer("id", MESSAGES)

    with serve(lambda request: "ok" if request.number else Break.HANG) as server:
        assert using(kind, twice, base_url=server.url).text == "ok"


@every_provider
def test_a_private_ca_is_trusted_only_through_ssl_cert_file(kind, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serve("ok", tls) as server:
        with pytest.raises(Fault, match="SSL_CERT_FILE") as raised:
            ask(kind, server.url)
        assert (raised.value.kind, server.requests) == (FaultKind.CONFIGURATION, [])
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        with pytest.raises(HoldfireError, match="SSL_CERT_FILE"):
            ask(kind, server.url)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        assert ask(kind, server.url).text == "ok"


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_usual_proxy_variables_are_followed(monkeypatch, scheme):
    with serve("from the proxy") as proxy, serve("direct") as server:
        monkeypatch.setenv("http_proxy", f"{scheme}127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        assert ask("openai", server.url).text == "from the proxy"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert ask("openai", server.url).text == "direct"


@every_provider
@pytest.mark.parametrize("endless", [Break.ENDLESS, Break.ENDLESS_GZIP])
def test_a_response_without_end_is_dropped_in_bounded_memory(kind, endless):
    reply_to(kind, "imports are not counted")
    tracemalloc.start()
    try:
        assert "4 MiB" in str(fault_from(kind, endless))
        assert tracemalloc.get_traced_memory()[1] < 32 * 2**20
    finally:
        tracemalloc.stop()


def test_a_compressed_reply_of_exactly_the_limit_is_read():
    body = json.dumps({"choices": [{"message": {"content": "ok"}}]}).ljust(4 * 2**20).encode()
    gzipped = {"Content-Encoding": "gzip"}
    assert reply_to("openai", Raw(200, gzip.compress(body), gzipped)).text == "ok"
    assert "4 MiB" in str(fault_from("openai", Raw(200, gzip.compress(body + b" "), gzipped)))


def gemini_broke_off(text):
    candidate = {"content": {"parts": [{"text": text}]}, "finishReason": "OTHER"}
    return Raw(200, json.dumps({"candidates": [candidate]}))


def test_a_turn_that_the_server_left_unfinished_is_not_the_models_failure():
    thought = {"content": [{"type": "thinking", "thinking": "Hm"}], "stop_reason": None}
    assert fault_from("anthropic", Raw(200, json.dumps(thought))).kind == FaultKind.UNFINISHED
    assert fault_from("google", gemini_broke_off('{"reason": "The')).kind == FaultKind.UNFINISHED
    with serve(gemini_broke_off("Decision: verify")) as server:
        assert ask("google", server.url).text == "Decision: verify"
