"""What looks like a credential is masked, and ordinary text is not."""

import json

import pytest

from holdfire.masking.credentials import has_credential, mask

BODY = "Zq7" * 12
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\nZq7=\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        *(f"use {start}{BODY} now" for start in ("sk-", "ghp_", "glpat-", "hf_", "AIza", "xoxb-")),
        f"first line\nsk_live_{BODY}",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        PEM,
        f"İstanbul: Authorization: Bearer {BODY}",
        "postgres://app:Zq7@Zq7@db.example/shop",
        "redis://:Zq7Zq7@cache.example",
        "DB_PASS=Zq7Zq7Zq7",
        "The password is Zq7Zq7!",
        '{"password": "ZqZqZqZq", "user": "kim"}',
        '{"accessToken":"Zq7Zq7Zq7"}',
        "https://api.example/v1?api_key=Zq7Zq7Zq7&page=2",
        f"aws_secret_access_key = {BODY}",
    ],
)
def test_a_credential_is_masked_also_inside_json(text):
    for written in (text, json.dumps(text), json.dumps(json.dumps(text))):
        assert has_credential(written)
        assert "Zq" not in mask(written)
        assert not has_credential(mask(written))
    assert "[hidden]" in json.loads(mask(json.dumps(text)))


@pytest.mark.parametrize(
    "text",
    [
        "task-0123456789abcdef0123 and sk-learn-compatible-estimators",
        "Your password is incorrect. The token is expired.",
        '{"token": 12345678, "input_tokens": 123456, "next_page_token": "abc123def"}',
        "token = tokens[0]; secret = sha256(text); api_key = os.environ['KEY_2']",
        'password: "${DB_PASSWORD}", password="********", postgres://app:$PASS@db.example',
        "https://shop.example:8443/users/kim@shop.example",
        "basic understanding-of-the-matter, hf_hub_download_with_retries",
    ],
)
def test_ordinary_text_is_kept(text):
    assert not has_credential(text)
    assert mask(text) == text


def test_a_key_of_the_environment_is_masked_whatever_it_looks_like(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "made up value")
    assert mask("sent made%20up%20value") == "sent $SHOP_KEY"
