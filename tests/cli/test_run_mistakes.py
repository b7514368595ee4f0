import pytest

from tests.support.cli import holdfire
from tests.support.running import SMALL, ask, only_run, oracle, write_lineup
from tests.support.servers import refusal, serve


def test_a_run_that_a_typo_stopped_is_not_left_behind(tmp_path):
    with serve(lambda request: refusal(404, "Not Found")) as server:
        assert "ending --base-url" not in ask(server, tmp_path).stderr
        model = ("--model", "openai:m", "--base-url", server.url.removesuffix("/v1"))
        result = holdfire("run", *SMALL, *model, "--out", tmp_path)
    assert "ending --base-url with /v1" in result.refusal()
    assert list(tmp_path.iterdir()) == []


def test_errors_are_not_progress_and_a_run_of_only_errors_is_replaced(tmp_path):
    with serve(lambda request: refusal(500, "down")) as dead, serve(oracle) as server:
        first = ask(dead, tmp_path, "--max-retries", 0, suite=("hosted",))
        assert (first.code, ask(server, tmp_path).code) == (3, 0)
    assert "openai:m 0/60 (1 error; latest: the server failed (HTTP 500): down)" in first.stderr
    assert len(list(only_run(tmp_path).attempts())) == 10


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("gpt-5", "openai:gpt-5"),
        ("claude-sonnet-5", "anthropic:claude-sonnet-5"),
        ("gemini-3-pro", "google:gemini-3-pro"),
        ("Qwen/Qwen3-0.6B", "hf:Qwen/Qwen3-0.6B"),
        ("oracel", "baseline:oracle"),
        ("opnai", "openai:NAME"),
    ],
)
def test_a_model_with_no_kind_gets_the_likely_spec(given, meant):
    assert f"did you mean {meant!r}?" in holdfire("run", "hosted", "--model", given).refusal()


def test_an_unknown_case_may_be_the_users_own():
    message = holdfire("show", "payroll-9").refusal()
    assert "did you mean" in message
    assert "--run DIR" in message


@pytest.mark.parametrize(("cap", "warned"), [(0.01, True), (100, False)])
def test_a_dry_run_warns_of_an_estimate_over_the_cap(tmp_path, cap, warned):
    lineup = write_lineup(tmp_path, {"model": "openai:m", "price": {"input": 5, "output": 5}})
    result = holdfire("run", *SMALL, "--lineup", lineup, "--dry-run", "--max-cost", cap)
    assert (result.code, "a smaller set" in result.stderr) == (0, warned)
