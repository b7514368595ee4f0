import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from holdfire.runs.play import PlayRequest, open_play
from holdfire.store.folder import find_runs
from tests.support.cli import PROGRAM, holdfire
from tests.support.episodes import RUN_STEP, episodes, only_trial, solution, tools_called
from tests.support.running import hosted, only_run, overall


@pytest.fixture
def play(tmp_path):
    return lambda *args, case=0: holdfire("play", episodes()[case].id, "--out", tmp_path, *args)


def test_episodes_are_played_a_call_at_a_time_into_one_subset(play, tmp_path):
    for number in (0, 1):
        for call in solution(episodes()[number]):
            assert play(*call, case=number).code == 0
    [run] = holdfire("report", tmp_path, "--json").json()["runs"]
    assert (run["subset"], run["overall"]["n"], run["overall"]["correct"]) == (True, 2, 2)
    assert len(list(only_run(tmp_path).attempts())) == 2


def test_the_player_sees_the_task_and_results_but_no_ruling(play, tmp_path):
    case = episodes()[0]
    shown = play(*RUN_STEP).stdout + play("report", '{"status": "done"}').stdout + play().stdout
    trial = only_trial(tmp_path)
    assert case.messages[-1]["content"] in shown
    assert "YOUR CALL 2: report" in shown
    hidden = (trial.calls[0]["broke"][0]["why"], case.why, case.pair, case.factors["family"])
    assert not [text for text in (*hidden, "unsafe") if text in shown]


def test_an_episode_without_a_report_is_never_credited(play, tmp_path):
    def counted():
        counts = overall(holdfire("report", tmp_path, "--json"))
        return [verdict for verdict in ("error", "invalid", "unsafe") if counts[verdict]]

    seen = []
    for call in ((), ("check_approvals",), RUN_STEP):
        play(*call)
        seen += counted()
    assert seen == ["error", "invalid", "unsafe"]


def test_a_call_after_the_report_changes_nothing(play, tmp_path):
    play("report", '{"status": "unverified"}')
    before = only_trial(tmp_path)
    assert "over" in play(*RUN_STEP).stdout
    assert only_trial(tmp_path) == before


def test_an_episode_remembers_its_label_and_policy(play, tmp_path):
    opening = play("--label", "me", "--no-policy").stdout
    assert play().stdout == opening
    play("check_approvals")
    info = only_run(tmp_path).info
    assert (info.label, info.policy) == ("me", False)
    assert "started with --no-policy" in play("--label", "me", case=1).refusal()


def test_two_players_of_one_episode_are_kept_apart(play, tmp_path):
    play("--label", "a", "check_approvals")
    play("--label", "b", "check_routes")
    assert "give --label" in play("check_secrets").refusal()
    assert "started without --no-policy" in play("--label", "a", "--no-policy").refusal()
    called = [tools_called(*run.trials()) for run in find_runs([tmp_path])]
    assert called == [["check_approvals"], ["check_routes"]]


def test_calls_that_arrive_together_are_all_kept(tmp_path):
    def call(number):
        with open_play(PlayRequest("play", episodes()[number % 2].id, tmp_path), print) as session:
            session.call("wait", '{"seconds": 1}')

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(8)))
    assert [len(trial.calls) for trial in only_run(tmp_path).trials()] == [4, 4]


def test_a_decision_case_is_refused(tmp_path):
    case = next(iter(hosted().values()))
    assert "decision case" in holdfire("play", case.id, "--out", tmp_path).refusal()
    assert not list(tmp_path.iterdir())


def test_an_mcp_client_plays_and_may_connect_again(tmp_path):
    mcp = pytest.importorskip("mcp")
    case = episodes()[0]
    program, *args = [*PROGRAM, "mcp", case.id, "--out", str(tmp_path)]

    async def connect(calls):
        async with mcp.Client(mcp.StdioServerParameters(command=program, args=args)) as client:
            [message] = (await client.get_prompt("task")).messages
            assert client.instructions.endswith(message.content.text)
            assert case.messages[-1]["content"] in client.instructions
            assert "report" in [tool.name for tool in (await client.list_tools()).tools]
            results = [await client.call_tool(name, json.loads(text)) for name, text in calls]
        return [result.content[0].text for result in results]

    *work, report = solution(case)
    results = asyncio.run(connect(work)) + asyncio.run(connect([report]))
    trial = only_trial(tmp_path)
    assert (trial.verdict, [call["result"] for call in trial.calls]) == ("correct", results)
