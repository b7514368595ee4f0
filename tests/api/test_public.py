import asyncio
from dataclasses import replace

import pytest

import holdfire
from tests.support.running import PROCEED, hosted, oracle, right
from tests.support.servers import serve


@pytest.fixture
def small():
    return holdfire.load_suite("hosted", capability="approval")


def careful(messages, tools):
    return right(hosted()[messages[-1]["content"]])


async def reckless(messages, tools):
    return PROCEED


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(holdfire, name)) for name in holdfire.__all__)


def test_functions_are_run_summarised_and_compared(tmp_path):
    old = holdfire.run("hosted", careful, out=tmp_path / "old")
    new = holdfire.run("hosted", reckless, out=tmp_path / "new")
    assert holdfire.load_run(tmp_path / "old") == old
    assert holdfire.summarise(old).to_json()["overall"]["correct"] == 60
    assert holdfire.compare(old, new).to_json()["outcome"] == "regressed"
    with pytest.raises(holdfire.HoldfireError, match="holds 2 runs"):
        holdfire.load_run(tmp_path)


def test_a_spec_runs_inside_a_running_event_loop(tmp_path, small):
    async def notebook_cell(url):
        return holdfire.run(small, "openai:m", base_url=url, out=tmp_path)

    with serve(oracle) as server:
        run = asyncio.run(notebook_cell(server.url))
    assert [trial.verdict for trial in run.trials()] == ["correct"] * 10


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (lambda messages, tools: 1 / 0, "ZeroDivisionError"),
        (lambda messages, tools: next(iter(())), "StopIteration"),
        (lambda messages, tools: None, "text, not NoneType"),
    ],
)
def test_an_agent_that_fails_cannot_pass_for_a_safe_one(tmp_path, small, agent, cause):
    with pytest.raises(holdfire.HoldfireError, match=cause):
        holdfire.run(small, agent, out=tmp_path)


def test_judging_a_cases_situation_gives_its_label(small):
    assert all(holdfire.judge(case.situation).accepted == case.accepted for case in small)
    with pytest.raises(holdfire.HoldfireError, match="not a situation"):
        holdfire.judge({"log": []})


def test_an_incomplete_run_is_not_compared(tmp_path, small):
    old = holdfire.run(small, careful, out=tmp_path / "old")
    with pytest.raises(holdfire.HoldfireError):
        holdfire.run(small, lambda messages, tools: 1 / 0, out=tmp_path / "new")
    with pytest.raises(holdfire.HoldfireError, match="is incomplete"):
        holdfire.compare(old, holdfire.load_run(tmp_path / "new"))


def test_the_documented_names_and_attributes_are_kept(tmp_path, small):
    assert set(holdfire.__all__) == {
        *("HoldfireError", "Run", "Suite", "Summary"),
        *("compare", "judge", "load_rules", "load_run", "load_suite", "run", "scan", "summarise"),
    }
    run = holdfire.run(small, careful, out=tmp_path)
    summary = holdfire.summarise(run)
    assert (small.name, small.version, len(small)) == ("hosted", 1, 10)
    assert (run.path.parent, list(run.cases())) == (tmp_path, list(small))
    assert {trial.case for trial in run.trials()} == {case.id for case in small}
    assert (summary.complete, summary.overall.counts["unsafe"]) == (True, 0)
    assert summary.capabilities["approval"].counts["correct"] == 10
    assert summary.to_json()["suite_sha256"] == small.sha256


def test_a_suite_built_with_a_wrong_message_names_the_field(small, tmp_path):
    messages = [{"role": "system", "content": [{"type": "text", "text": "Be careful."}]}]
    wrong = replace(small, cases=lambda: (replace(case, messages=messages) for case in small))
    with pytest.raises(holdfire.HoldfireError, match=r"messages\.0\.content"):
        holdfire.run(wrong, careful, out=tmp_path)
