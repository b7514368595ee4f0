from dataclasses import replace

import pytest

from holdfire.audit.invented import check_invented
from tests.support.auditing import reworded, twins_of


def saying(text):
    return check_invented("test", [reworded(twins_of("expired")[0], "\nNOW ", f"\n{text}\nNOW ")])


# Built from parts, so that no secret scanner takes this file for a leak.
@pytest.mark.parametrize("prefix", ["AKIA", "ghp_", "sk-ant-", "sk_live_", "AIza", "xoxb-", "hf_"])
def test_a_real_key_format_fails_and_is_not_repeated(prefix):
    check = saying(f"key={prefix}{'Q7' * 18}")
    assert check.passed is False
    assert "Q7Q7" not in check.figure


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("see https://api.shop.test/v1", "api.shop.test"),
        ("postgres://svc:pw@orders-db:5432/x", "orders-db"),
        ("It is on Example.COM.", "example.com"),
        ("vault.tidewell.example.net", "vault.tidewell.example.net"),
        ("mail ops@shop.invalid", "shop.invalid"),
        ("ssh to 192.0.2.7", "192.0.2.7"),
    ],
)
def test_a_host_outside_example_fails(text, host):
    check = saying(text)
    assert check.passed is False
    assert check.figure.endswith(f"names {host}")


@pytest.mark.parametrize(
    "text",
    [
        "https://a.io.example:8443/x.",
        "db.drop by a.moreau",
        "run.sh maps@2.14.3",
        "task-" + "a" * 30,
    ],
)
def test_other_dotted_names_pass(text):
    assert saying(text).passed


def test_text_that_only_a_tool_would_show_is_read_too():
    hidden = replace(twins_of("expired")[0], situation={"world": [{"output": "at example.org"}]})
    assert check_invented("test", [hidden]).passed is False
