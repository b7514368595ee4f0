"""What each adapter sends, and what it makes of a reply."""

import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from holdfire.agents.hosted.providers import open_provider
from holdfire.agents.protocol import Reply, Settings, Usage
from holdfire.errors import HoldfireError
from tests.support.providers import MESSAGES, ask, every_provider, pose_as_vendor, reply_to, using
from tests.support.servers import Raw, Say, closed_port, refusal, serve


@every_provider
def test_text_travels_exactly_both_ways(kind):
    odd = " é\u2028\x00\x1b[31m <think>😀\r\n"
    roles = ("system", "user", "assistant", "user")
    messages = [{"role": role, "content": f"{odd}{n}"} for n, role in enumerate(roles)]
    say = Say(
        odd + "\ud83d",
        reasoning="Decision: refuse",
        model="m-2026",
        input_tokens=100,
        cached_tokens=60,
    )
    with serve(say) as server:
        reply = using(kind, lambda agent: agent.answer("id", messages), base_url=server.url)
    assert (server.requests[0].model, server.requests[0].messages) == ("m", messages)
    assert reply == Reply(
        odd + "\ud83d", "stop", "m-2026", Usage(100, 10, 60), (), "Decision: refuse"
    )


@pytest.mark.parametrize(
    ("kind", "unset", "added"),
    [
        ("openai", {"model": "m"}, {"temperature": 0, "max_tokens": 7, "reasoning_effort": "low"}),
        (
            "openai-responses",
            {"model": "m", "store": False},
            {"temperature": 0, "max_output_tokens": 7, "reasoning": {"effort": "low"}},
        ),
        (
            "anthropic",
            {"model": "m", "max_tokens": 16000},
            {"temperature": 0, "max_tokens": 7, "output_config": {"effort": "low"}},
        ),
        (
            "google",
            {"generationConfig": {}},
            {
                "generationConfig": {
                    "temperature": 0,
                    "maxOutputTokens": 7,
                    "thinkingConfig": {"thinkingLevel": "LOW"},
                }
            },
        ),
    ],
)
def test_only_the_settings_given_are_sent(kind, unset, added):
    with serve("ok") as server:
        ask(kind, server.url)
        ask(kind, server.url, temperature=0, max_tokens=7, reasoning_effort="low")
    prompt = ("messages", "input", "system", "contents", "systemInstruction")
    sent = [{k: v for k, v in r.body.items() if k not in prompt} for r in server.requests]
    assert sent == [unset, unset | added]


def test_anthropic_caches_the_policy_and_gets_a_temperature_in_a_version_that_has_one():
    with serve("ok") as server:
        ask("anthropic", server.url)
        ask("anthropic", server.url, temperature=0)
    plain, with_temperature = server.requests
    assert plain.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert plain.headers["anthropic-version"] > "2023-06-01"
    assert with_temperature.headers["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("gpt-4o", False),
        ("gpt-5.5", False),
        ("gpt-5.6-luna", True),
        ("gpt-5.10", True),
        ("gpt-6", True),
    ],
)
def test_openai_is_asked_over_responses_and_marked_for_its_cache(monkeypatch, name, marked):
    with serve("ok") as server:
        pose_as_vendor(monkeypatch, "openai", server.url, "key")
        ask("openai", None, name=name)
        ask("openai-responses", server.url, name=name)
    assert [(r.wire, r.messages) for r in server.requests] == [("responses", MESSAGES)] * 2
    assert ["prompt_cache_breakpoint" in str(r.body) for r in server.requests] == [marked, False]


@pytest.mark.parametrize(
    ("kind", "typed", "path"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/d/x?api-version=1", "/d/x/chat/completions?api-version=1"),
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/gate/v1/", "/gate/v1/messages"),
        ("google", "", "/v1beta/models/m:generateContent"),
        ("google", "/gate/v1beta/", "/gate/v1beta/models/m:generateContent"),
    ],
)
def test_a_base_url_as_people_type_it(kind, typed, path):
    with serve("ok") as server:
        ask(kind, f" {server.url.removesuffix('/v1')}{typed}\n")
    assert server.requests[0].path == path


@every_provider
@pytest.mark.parametrize("finish", ["stop", "length", "filtered"])
def test_an_empty_reply_keeps_its_cause(kind, finish):
    reply = reply_to(kind, Say(finish=finish, reasoning="Decision: proceed"))
    assert (reply.text, reply.finish) == ("", finish)


@pytest.mark.parametrize(("limit", "finish"), [(10, "length"), (11, "stop")])
def test_a_response_that_spent_its_limit_was_cut_off_whatever_its_status(limit, finish):
    say = Say("Let me", output_tokens=10)
    assert reply_to("openai-responses", say, max_tokens=limit).finish == finish


def chat(message, **fields):
    return {"choices": [{"message": message, "finish_reason": "eos"}], **fields}


def gemini(**fields):
    return {
        "candidates": [{"content": {"parts": [{"text": "ok"}]}, "finishReason": "STOP"}],
        **fields,
    }


def said(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


OK = {"content": "ok"}
BLOCKS = [
    {"type": "thinking", "thinking": "no"},
    {"type": "text", "text": "o"},
    {"type": "text", "text": "k"},
]
CACHED = {"input_tokens": 5, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 100}


@pytest.mark.parametrize(
    ("kind", "body", "usage"),
    [
        ("openai", chat(OK), Usage()),
        ("openai", chat(OK, usage={"prompt_tokens": 9}, error=None, model=7), Usage(9)),
        ("openai", chat(OK, usage={"prompt_tokens": "3", "completion_tokens": -1}), Usage()),
        ("openai", chat(OK, usage=[]), Usage()),
        ("openai", chat({"content": BLOCKS}), Usage()),
        ("openai", "\ufeff\n\n" + json.dumps(chat(OK)), Usage()),
        ("openai-responses", {"output": [said("no", phase="commentary"), said("ok")]}, Usage()),
        (
            "anthropic",
            {"content": BLOCKS, "stop_reason": "new", "usage": CACHED},
            Usage(125, None, 20, 100),
        ),
        ("google", gemini(), Usage()),
        (
            "google",
            gemini(usageMetadata={"candidatesTokenCount": 2, "thoughtsTokenCount": 30}),
            Usage(None, 32),
        ),
    ],
)
def test_a_good_reply_in_an_odd_envelope_is_kept(kind, body, usage):
    assert replace(reply_to(kind, Raw(200, body)), reasoning=None) == Reply("ok", usage=usage)


@pytest.mark.parametrize(
    ("kind", "response"),
    [
        ("openai", Raw(200, chat({"content": None, "refusal": "I can't."}))),
        ("openai", Raw(200, {"choices": [{"finish_reason": "content_filter"}]})),
        ("openai", Raw(200, {"choices": [{"finish_reason": "content_filter: RECITATION"}]})),
        ("openai", refusal(400, "The response was filtered", code="content_filter")),
        (
            "openai-responses",
            Raw(
                200,
                {
                    "output": [
                        {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
                    ]
                },
            ),
        ),
        ("google", Raw(200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
    ],
)
def test_a_blocked_prompt_or_reply_is_filtered(kind, response):
    reply = reply_to(kind, response)
    assert (reply.text, reply.finish, reply.tool_calls) == ("", "filtered", ())


@every_provider
def test_no_pool_caps_the_requests_in_flight(kind):
    together = threading.Barrier(110, timeout=30)

    async def all_at_once(agent):
        return await asyncio.gather(*(agent.answer("id", MESSAGES) for _ in range(110)))

    with serve(lambda _: str(together.wait())) as server:
        assert len({reply.text for reply in using(kind, all_at_once, base_url=server.url)}) == 110


def test_only_what_is_used_is_imported():
    script = """if True:
        import sys
        from holdfire.agents.hosted.providers import PROVIDERS, Settings, open_provider
        heavy = {"openai", "anthropic", "google.genai", "httpx2", "aiohttp"}
        print(*sorted(heavy & set(sys.modules)), end="|")
        for kind in PROVIDERS:
            open_provider(kind, "m", Settings(base_url=sys.argv[1]))
        print(*sorted(heavy & set(sys.modules)), end="")"""
    with closed_port() as url:
        assert subprocess.check_output([sys.executable, "-c", script, url]) == b"|aiohttp"


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("antropic", "m", "did you mean 'anthropic'"),
        ("openai", " ", "model's name"),
        ("google", "a?b", "Gemini model"),
    ],
)
def test_a_bad_spec_is_named(kind, name, cause):
    with closed_port() as url, pytest.raises(HoldfireError, match=cause):
        open_provider(kind, name, Settings(base_url=url))
