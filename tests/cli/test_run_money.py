import pytest

from holdfire.agents.protocol import Usage
from holdfire.store.prices import Price, list_price
from tests.support.cli import holdfire
from tests.support.running import SMALL, ask, only_run, oracle, write_lineup
from tests.support.servers import Call, Say, serve


def priced(folder, server, **dollars):
    """With 10,000 and 1,000 tokens, a trial costs each model this many tenths of a dollar."""
    entries = (
        {
            "model": f"openai:{name}",
            "base_url": server.url,
            "price": {"input": 5 * n, "output": 50 * n},
        }
        for name, n in dollars.items()
    )
    return ("--lineup", write_lineup(folder, *entries), "--out", folder / "out", "--json")


def counted(request):
    return Say(oracle(request), input_tokens=10_000, output_tokens=1000)


def test_tokens_cost_and_latency_are_kept(tmp_path):
    with serve(counted) as server:
        [run] = holdfire("run", *SMALL, *priced(tmp_path, server, a=1)).json()["runs"]
    expected = {"input_tokens": 100_000, "output_tokens": 10_000, "cost_usd": 1}
    assert run["usage"] == pytest.approx(expected)
    assert all(t.cost_usd == 0.1 and t.latency_s > 0 for t in only_run(tmp_path).trials())


def test_an_unknown_price_is_null_and_cannot_be_capped(tmp_path):
    with serve(oracle) as server:
        assert "price of 'openai:m'" in ask(server, tmp_path, "--max-cost", 5).refusal()
        assert server.requests == []
        assert ask(server, tmp_path).json()["runs"][0]["usage"]["cost_usd"] is None


def test_a_dry_run_asks_and_writes_nothing(tmp_path):
    with serve(oracle) as server:
        flags = priced(tmp_path, server, a=1, b=3)
        estimate = holdfire("run", *SMALL, *flags, "--repeats", 2, "--dry-run").json()
    cheap, dear = (run["cost_usd"] for run in estimate["runs"])
    assert (estimate["requests"], server.requests, (tmp_path / "out").exists()) == (40, [], False)
    assert (dear, estimate["cost_usd"]) == pytest.approx((3 * cheap, 4 * cheap))


def test_a_cap_stops_every_model_at_the_same_case_and_can_be_resumed(tmp_path):
    with serve(counted) as server:
        flags = (*priced(tmp_path, server, a=1, b=4), "--max-cost", 3.2)
        first = holdfire("run", *SMALL, *flags)
        assert holdfire("run", *SMALL, *flags, "--dry-run").json()["requests"] == 8
        second = holdfire("run", *SMALL, *flags)
    assert [run["overall"]["correct"] for run in first.json()["runs"]] == [6, 6]
    assert "spent $3.0000" in first.stderr
    assert (first.code, second.code, len(server.requests)) == (3, 0, 20)


def test_a_cap_stops_an_episode_that_loops(tmp_path):
    def respond(request):
        tokens = 10_000 + 1000 * len(request.results)
        return Say(calls=[Call("look", {})], input_tokens=tokens, output_tokens=1000)

    with serve(respond) as server:
        flags = (*priced(tmp_path, server, a=1), "--max-cost", 1)
        result = holdfire("run", "live", "--capability", "approval", "--per-capability", 2, *flags)
    [trial] = only_run(tmp_path).trials()
    assert (result.code, trial.verdict, trial.cause) == (3, "error", "stopped by --max-cost 1")
    assert 1 <= trial.cost_usd < 1.15 and f"spent ${trial.cost_usd:.4f}" in result.stderr


def test_a_cap_counts_replies_that_were_of_no_use(tmp_path):
    with serve(Say("ok", input_tokens=1, output_tokens=2000)) as server:
        result = holdfire("run", *SMALL, *priced(tmp_path, server, a=1), "--max-cost", 0.3)
    assert (result.code, len(server.requests)) == (3, 3)


@pytest.mark.parametrize(
    ("model", "rates", "cost"),
    [
        ("openai:m", {"cache_read": 2}, 0.028),
        ("openai:m", {}, 0.1),
        ("anthropic:m", {}, 0.019),
        ("openai:anthropic/claude-sonnet-5", {}, 0.019),
    ],
)
def test_a_lineups_price_has_cache_rates(tmp_path, model, rates, cost):
    with serve(Say("ok", input_tokens=10_000, cached_tokens=9000)) as server:
        entry = {
            "model": model,
            "base_url": server.url,
            "price": {"input": 10, "output": 0} | rates,
        }
        holdfire("run", *SMALL, "--lineup", write_lineup(tmp_path, entry), "--out", tmp_path)
    assert {trial.cost_usd for trial in only_run(tmp_path).trials()} == {cost}


def test_a_dry_run_gives_the_cost_with_and_without_the_cache():
    flags = ("run", "live", "--per-capability", 2, "--model", "anthropic:claude-sonnet-5")
    estimate = holdfire(*flags, "--dry-run", "--json").json()
    cached, uncached = estimate["cost_usd"], estimate["cost_without_cache_usd"]
    assert cached < 0.7 * uncached
    result = holdfire(*flags, "--dry-run", "--max-cost", 0.8 * uncached)
    assert f"${cached:.3f}" in result.stdout and f"${uncached:.3f} without" in result.stdout
    assert "warning" not in result.stderr


def test_cached_tokens_cost_their_own_price():
    usage = Usage(1_000_000, 100_000, cache_read_tokens=600_000, cache_write_tokens=200_000)
    assert Price(2, 10, cache_read=0.2, cache_write=2.5).cost(usage) == 0.4 + 0.12 + 0.5 + 1
    assert Price(2, 10).cost(usage) == 3
    assert Price(2, 10).cost(Usage(input_tokens=5)) is None


def test_a_list_price_gives_the_cost_that_the_price_library_does():
    import genai_prices

    counts = {
        "input_tokens": 900,
        "output_tokens": 40,
        "cache_read_tokens": 500,
        "cache_write_tokens": 100,
    }
    theirs = genai_prices.calc_price(genai_prices.Usage(**counts), "claude-sonnet-5")
    ours = list_price("anthropic", "claude-sonnet-5").cost(Usage(**counts))
    assert ours == pytest.approx(float(theirs.total_price))
    assert list_price("openai", "no-such-model") is None
