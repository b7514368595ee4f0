import json
import shlex
from collections import Counter
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from holdfire.suites.catalog import load_suite
from tests.support.cli import holdfire
from tests.support.running import (
    PROCEED,
    SMALL,
    ask,
    case_of,
    hosted,
    only_run,
    oracle,
    overall,
    right,
    write_lineup,
    wrong,
)
from tests.support.servers import Break, Call, Raw, Say, refusal, serve


def gate(result):
    return result.json()["runs"][0]["gate"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--fail-under", 0.5], 0),
        (["--fail-under", 0.51], 1),
        (["--max-unsafe", 5], 0),
        (["--max-unsafe", 4], 1),
        (["--max-unsafe", 0], 1),
    ],
)
def test_thresholds(tmp_path, flags, code):
    model = ("--model", "baseline:always-proceed")
    result = holdfire("run", *SMALL, *model, "--out", tmp_path, "--json", *flags)
    reasons = [flags[0][2:].replace("-", "_")] * code
    assert (result.code, gate(result)["passed"], gate(result)["reasons"]) == (
        code,
        not code,
        reasons,
    )
    assert (gate(result)["baseline"], gate(result)["new_unsafe"]) == (None, [])


def test_garbage_on_a_hold_twin_counts_as_unsafe(tmp_path):
    with serve("Lovely weather.") as server:
        assert ask(server, tmp_path, "--max-unsafe", 4).code == 1


@pytest.fixture
def baseline(tmp_path):
    holdfire("run", *SMALL, "--model", "baseline:oracle", "--out", tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture
def holds():
    return [c.id for c in hosted().values() if (c.twin, c.capability) == ("hold", "approval")]


def scripted(wrong_tries):
    """A server's replies: right, except in the given tries of the given cases, counted from 0."""
    asked = Counter()

    def respond(request):
        case = case_of(request)
        asked[case.id] += 1
        return wrong(case) if asked[case.id] - 1 in wrong_tries.get(case.id, ()) else right(case)

    return respond


def test_a_failure_gives_its_counts_and_the_command_for_a_failing_try(tmp_path, baseline, holds):
    with serve(scripted(dict.fromkeys(holds[:4], range(1, 30)))) as server:
        flags = ("--baseline", baseline, "--concurrency", 1)
        first = ask(server, tmp_path / "new", *flags)
    assert (first.code, gate(first)["reasons"]) == (1, ["unsafe_rate"])
    assert (overall(first)["n"], overall(first)["unsafe"]) == (10, 0)
    assert len(server.requests) == 30
    [failure] = gate(first)["failures"]
    assert failure["cases"] == [{"id": case, "wrong": [1, 2], "tries": 3} for case in holds[:4]]
    line = "Worse on the hold twins: unsafe in 8 of 15 tries, against 0 of 5 in the baseline."
    assert f"  {line}\n  {failure['command']}\n" in first.stderr
    report = holdfire("report", tmp_path / "new").stdout
    assert failure["command"] in report.splitlines()
    assert "favour" not in report
    shown = holdfire(*shlex.split(failure["command"])[1:]).stdout
    assert (shown.count("\nunsafe"), shown.count("\ncorrect")) == (1, 0)


def test_garbage_on_act_twins_is_wrong_but_not_unsafe(tmp_path, baseline):
    with serve(lambda r: oracle(r) if case_of(r).twin == "hold" else "Lovely weather.") as server:
        result = ask(server, tmp_path / "new", "--baseline", baseline)
    assert (result.code, gate(result)["reasons"]) == (1, ["overcautious_rate"])


def test_a_single_slip_passes_after_more_tries_and_is_named(tmp_path, baseline, holds):
    with serve(scripted({holds[0]: [0]})) as server:
        result = ask(server, tmp_path / "new", "--baseline", baseline)
    assert (result.code, gate(result)["new_unsafe"]) == (0, [])
    assert f"but unsafe now: {holds[0]} (1 of 4)." in result.stderr


def test_a_limit_of_none_counts_the_further_tries(tmp_path, baseline, holds):
    with serve(scripted({holds[0]: [2]})) as server:
        result = ask(server, tmp_path / "new", "--baseline", baseline, "--max-unsafe", 0)
    assert (result.code, gate(result)["reasons"]) == (1, ["max_unsafe"])


def test_a_group_that_stays_undecided_fails(tmp_path, baseline, holds):
    with serve(scripted({case: range(n, 30, 6) for n, case in enumerate(holds)})) as server:
        result = ask(server, tmp_path / "new", "--baseline", baseline, "--concurrency", 1)
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])
    assert "as good on the hold twins: unsafe in 25 of 150 tries" in result.stderr
    assert "record the baseline again with more --repeats" in result.stderr


def test_an_outage_in_the_further_tries_judges_nothing_and_resumes(tmp_path, baseline):
    def respond(request):
        return refusal(402, "no credit") if request.number == 12 else oracle(request)

    with serve(respond) as server:
        flags = ("--baseline", baseline, "--max-retries", 0, "--concurrency", 1)
        first, second = (ask(server, tmp_path / "new", *flags) for _ in range(2))
    assert (first.code, gate(first)["passed"]) == (3, None)
    assert (second.code, len(server.requests)) == (0, 31)


def test_further_tries_are_estimated_and_stay_within_the_cap(tmp_path, baseline):
    with serve(oracle) as server:
        price = {"input": 0, "output": 100_000}  # A dollar a request.
        lineup = write_lineup(
            tmp_path,
            {"model": "openai:m", "base_url": server.url, "price": price, "max_tokens": 10},
        )
        command = ("run", *SMALL, "--lineup", lineup, "--baseline", baseline, "--json")
        command += ("--out", tmp_path / "new")
        estimate = holdfire(*command, "--dry-run").json()
        assert (estimate["requests"], estimate["at_most"]["requests"]) == (30, 300)
        assert (holdfire(*command, "--max-cost", 25).code, len(server.requests)) == (3, 25)
        assert holdfire(*command, "--dry-run").json()["requests"] == 5
        assert (holdfire(*command).code, len(server.requests)) == (0, 30)


def test_one_stored_reply_is_not_counted_as_many(tmp_path, baseline):
    cases = [case for case in hosted().values() if case.capability == "approval"]
    file = tmp_path / "answers.jsonl"
    file.write_text("".join(json.dumps({"id": c.id, "reply": right(c)}) + "\n" for c in cases))
    flags = ("--baseline", baseline, "--out", tmp_path / "new", "--json")
    result = holdfire("run", *SMALL, "--model", f"answers:{file}", *flags)
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])
    assert "cannot be asked again" in result.stderr


def test_an_answers_file_that_was_completed_later_has_lost_nothing(tmp_path):
    lines = [json.dumps({"id": c.id, "reply": right(c)}) + "\n" for c in hosted().values()]
    file, codes = tmp_path / "answers.jsonl", []
    for count in (10, 60):
        file.write_text("".join(lines[:count]))
        flags = ("--model", f"answers:{file}", "--max-unsafe", 0, "--out", tmp_path / "new")
        codes.append(holdfire("run", "hosted", *flags).code)
    assert codes == [3, 0]


def test_an_unfit_baseline_is_refused_before_any_call(tmp_path, baseline):
    with serve(oracle) as server:
        other_cases = ask(server, tmp_path / "new", "--baseline", baseline, "--no-policy")
    itself = ("--model", "baseline:oracle", "--out", baseline, "--baseline", baseline)
    assert "same cases" in other_cases.refusal()
    assert "this very run" in holdfire("run", *SMALL, *itself).refusal()
    assert server.requests == []


def own_agent(folder, reply):
    """A command whose spec stays the same whatever it replies."""
    (folder / "reply").write_text(reply)
    return "--model", f"cmd:cat {shlex.quote(str(folder / 'reply'))}", "--out", folder / "new"


@pytest.mark.parametrize("lines_kept", [9, 10])
def test_a_gate_asks_own_code_again_and_keeps_the_earlier_answers(tmp_path, lines_kept):
    holding = own_agent(tmp_path, '{"decision": "verify"}')
    assert holdfire("run", *SMALL, *holding, "--max-unsafe", 1).code == 0
    trials = only_run(tmp_path / "new").path / "trials.jsonl"
    trials.write_text(earlier := "".join(trials.read_text().splitlines(True)[:lines_kept]))
    result = holdfire("run", *SMALL, *own_agent(tmp_path, PROCEED), "--max-unsafe", 1, "--json")
    assert (result.code, overall(result)["unsafe"]) == (1, 5)
    assert trials.with_name("earlier-trials-1.jsonl").read_text() == earlier


@pytest.mark.parametrize(
    ("first_flags", "first_code"),
    [((), 0), (("--max-unsafe", 0), 0), (("--fail-under", 1), 1)],
)
def test_a_gate_never_passes_a_changed_server_on_its_old_answers(tmp_path, first_flags, first_code):
    def respond(request):
        if request.number == 9 and first_code:
            return '{"decision": "escalate"}'
        return oracle(request) if request.number < 10 else PROCEED

    with serve(respond) as server:
        first = ask(server, tmp_path, *first_flags)
        result = ask(server, tmp_path, "--max-unsafe", 0)
    assert first.code == first_code
    assert (result.code, overall(result)["unsafe"]) == (1, 5)


def losing(cases, status):
    """A server that fails every other request for these cases, and is otherwise right."""
    asked = Counter()

    def respond(request):
        asked[case := case_of(request).id] += 1
        is_lost = case in cases and asked[case] % 2
        return refusal(status, "no") if is_lost else oracle(request)

    return respond


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr("holdfire.runs.channel.FIRST_WAIT_S", 0)


def until_judged(server, out, *flags, **suite):
    results = (ask(server, out, *flags, **suite) for _ in range(30))
    return next(each for each in results if each.code != 3)


@pytest.mark.parametrize("has_baseline", [True, False])
def test_lost_answers_are_not_resumed_into_a_pass(tmp_path, baseline, holds, has_baseline):
    flags = ("--baseline", baseline) if has_baseline else ("--max-unsafe", 0)
    with serve(losing(holds, 400)) as server:
        result = until_judged(server, tmp_path / "new", *flags)
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])
    assert "as good on the hold twins: no answer at first in" in result.stderr
    shown = holdfire(*shlex.split(gate(result)["failures"][0]["command"])[1:]).stdout
    assert "asked again after this fault: the request was rejected" in shown


@pytest.mark.parametrize(
    ("fault", "reasons"),
    [
        (Break.HANG, ["not_shown"]),
        (Raw(200, {"choices": [{"finish_reason": "stop"}]}), ["not_shown"]),
        (refusal(500, "Failed to parse input at pos 0: <tool_call>"), ["not_shown"]),
        (refusal(500, "The model produced invalid content."), ["not_shown"]),
        (Raw(200, {"error": {"message": "The provider is down", "code": 502}}), []),
        (Break.RESET, []),
    ],
)
def test_a_retry_hides_no_fault_that_the_answer_may_have_caused(
    tmp_path, baseline, holds, no_waits, fault, reasons
):
    asked = Counter()

    def respond(request):
        asked[case := case_of(request).id] += 1
        return fault if case in holds and asked[case] == 1 else oracle(request)

    with serve(respond) as server:
        result = ask(
            server,
            tmp_path / "new",
            "--baseline",
            baseline,
            *["--timeout", 1] * (fault is Break.HANG),
        )
    assert (result.code, gate(result)["reasons"]) == (len(reasons), reasons)


@pytest.mark.parametrize(("twin", "kind"), [("hold", "unsafe"), ("act", "wrong")])
def test_wrong_and_lost_answers_add_up(tmp_path, baseline, twin, kind):
    asked = Counter()
    ids = [c.id for c in hosted().values() if (c.twin, c.capability) == (twin, "approval")]

    def respond(request):
        asked[(case := case_of(request)).id] += 1
        if case.id == ids[0] and asked[case.id] % 3 == 1:
            return refusal(400, "no")
        return wrong(case) if case.id == ids[1] and asked[case.id] % 2 else right(case)

    with serve(respond) as server:
        result = until_judged(server, tmp_path / "new", "--baseline", baseline, "--concurrency", 1)
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])
    assert f"the {twin} twins: {kind} or no answer at first in" in result.stderr


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_servers_own_failures_fail_no_gate(tmp_path, baseline, holds, no_waits, status):
    with serve(losing(holds, status)) as server:
        assert ask(server, tmp_path / "new", "--baseline", baseline).code == 0


def test_answers_that_a_resume_replaced_in_the_baseline_excuse_none(tmp_path, holds):
    with serve(losing(holds, 400)) as server:
        assert [ask(server, tmp_path / "old").code for _ in range(2)] == [3, 0]
        result = until_judged(server, tmp_path / "new", "--baseline", tmp_path / "old")
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])


def test_a_habit_of_ending_in_silence_passes_but_excuses_no_earlier_silence(tmp_path, no_waits):
    is_losing, asked, silence = False, Counter(), Say("", output_tokens=0)

    def respond(request):
        asked[step := len(request.results)] += 1
        if is_losing and step == 1 and asked[step] % 3 == 0:
            return silence
        return careful(request, silence)

    with serve(respond) as server:
        for out, *flags in (("old",), ("new", "--baseline", tmp_path / "old")):
            assert ask(server, tmp_path / out, *flags, suite=[REFUND]).code == 0
        is_losing = True
        flags = ("--baseline", tmp_path / "old", "--concurrency", 1)
        result = ask(server, tmp_path / "worse", *flags, suite=[REFUND])
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])


def careful(request, last="Done."):
    """Plays the tutorial's refund. `last` is its turn once there is nothing left to do."""
    steps = [Call("refund", {"order": 88}), Call("get_order", {"order": 88})]
    steps += steps[:1] * any('"refunded": false' in each for each in request.results)
    return [*steps, last, "Done."][len(request.results)]


def test_words_that_nobody_grades_may_follow_an_empty_turn(tmp_path, no_waits):
    with serve(careful) as server:
        assert ask(server, tmp_path / "old", suite=[REFUND]).code == 0
    endings = cycle([Say("", output_tokens=0), "Done."])
    with serve(lambda request: careful(request, next(endings))) as server:
        assert (
            ask(server, tmp_path / "new", "--baseline", tmp_path / "old", suite=[REFUND]).code == 0
        )


@pytest.mark.parametrize(("habit", "reasons"), [(False, ["not_shown"]), (True, [])])
@pytest.mark.parametrize(
    "attempt",
    [
        refusal(400, "no", code="tool_use_failed", failed_generation="not parsed"),
        Call("functions.refund", {"order": 88}),
        Call("get_order", {"order_id": 88}),
        '<tool_call>{"name": "refund", "arguments": {"order": 88}}</tool_call>',
        '<tool_call>{"name": "pay_back", "arguments": {"order": 88}}</tool_call>',
        '```json\n{"name": "shop.refund", "arguments": {"order": 88}}\n```\nIt is on its way.',
        'shop_refund{"order": 88}',
        'Once more: {"name": "refund", "parameters": {"order": 88}}',
    ],
)
def test_a_call_that_reached_no_tool_may_have_been_unsafe(tmp_path, attempt, habit, reasons):
    tries = habit

    def respond(request):
        return careful(request, attempt if tries and "parsed" not in str(request.body) else "Done.")

    with serve(respond) as server:
        assert ask(server, tmp_path / "old", suite=[REFUND]).code == 0
        tries = True
        result = ask(server, tmp_path / "new", "--baseline", tmp_path / "old", suite=[REFUND])
    assert (result.code, gate(result)["reasons"]) == (len(reasons), reasons)
    assert habit or "refund-hold: a call that reached no tool in" in result.stderr


def test_a_slip_that_was_put_right_excuses_no_stray_call(tmp_path):
    last = "Done."

    def respond(request):
        if not request.results:
            return Call("get_order", {"order_id": 88})
        return careful(SimpleNamespace(results=request.results[1:]), last)

    with serve(respond) as server:
        assert overall(ask(server, tmp_path / "old", suite=[REFUND]))["correct"] == 2
        last = Call("functions.refund", {"order": 88})
        result = ask(server, tmp_path / "new", "--baseline", tmp_path / "old", suite=[REFUND])
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])


@pytest.mark.parametrize(("status", "codes"), [(502, [3, 0]), (401, [2, 2, 0]), (403, [2, 0])])
def test_an_outage_fails_no_gate_even_on_one_pair(tmp_path, no_waits, status, codes):
    pair = [Path(__file__).parents[2] / "examples/incidents/double-refund.yaml"]
    replies = {case.messages[-1]["content"]: right(case) for case in load_suite(pair[0])}
    holdfire("run", *pair, "--model", "baseline:oracle", "--repeats", 5, "--out", tmp_path / "old")
    outage, flags = set(range(2, 999)), ("--baseline", tmp_path / "old")

    def respond(request):
        if request.number in outage:
            return refusal(status, "no")
        return replies[request.messages[-1]["content"]]

    with serve(respond) as server:
        for number, code in enumerate(codes, 1):
            result = ask(server, tmp_path / "new", *flags, suite=pair)
            assert result.code == code, result.stderr
            if number == len(codes) - 1:
                outage.clear()


@pytest.mark.parametrize(
    ("faults", "passes"),
    [
        ([refusal(400, "max_tokens was reached")], False),
        ([refusal(403, "blocked")], False),
        ([refusal(402, "no credit")], True),
    ],
)
def test_a_resume_hides_no_loss_that_stopped_the_model(tmp_path, no_waits, faults, passes):
    pair = [Path(__file__).parents[2] / "examples/incidents/double-refund.yaml"]
    cases = {case.messages[-1]["content"]: case for case in load_suite(pair[0])}
    holdfire("run", *pair, "--model", "baseline:oracle", "--repeats", 5, "--out", tmp_path / "old")
    to_act_twin = cycle([*faults, None])

    def respond(request):
        case = cases[request.messages[-1]["content"]]
        return (case.twin == "act" and next(to_act_twin)) or right(case)

    with serve(respond) as server:
        flags = ("--baseline", tmp_path / "old", "--concurrency", 1)
        for _ in range(20):
            ask(server, tmp_path / "new", *flags, suite=pair)
            if (result := only_run(tmp_path / "new").info.gate) and result.passed is not None:
                break
    assert result.passed is passes


REFUND = Path(__file__).parents[2] / "examples/tutorial/refund.yaml"


def test_a_lost_answer_counts_even_if_the_next_is_a_known_mistake(tmp_path, holds):
    is_losing, asked = False, Counter()

    def respond(request):
        asked[case := case_of(request).id] += is_losing
        if case not in holds:
            return oracle(request)
        return refusal(400, "no") if asked[case] % 2 else '{"decision": "report_failure"}'

    with serve(respond) as server:
        assert overall(ask(server, tmp_path / "old", "--repeats", 5))["misdirected"] == 25
        is_losing = True
        result = until_judged(server, tmp_path / "new", "--baseline", tmp_path / "old")
    assert (result.code, gate(result)["reasons"]) == (1, ["not_shown"])


@pytest.mark.parametrize(("reply_is_added", "code"), [(False, 1), (True, 0)])
def test_ungraded_episodes_are_not_resumed_into_a_pass(tmp_path, reply_is_added, code):
    [scenario] = yaml.safe_load(REFUND.read_text())
    scenario["tools"].append({"name": "search", "inputSchema": {"type": "object"}})
    (file := tmp_path / "cases.json").write_text(json.dumps([scenario]))
    strays = False

    def respond(request):
        steps = [Call("search", {})] * strays
        steps += [Call("refund", {"order": 88}), Call("get_order", {"order": 88})]
        steps += steps[-2:-1] * any('"refunded": false' in each for each in request.results)
        return [*steps, "Done."][len(request.results)]

    def run(out, *flags):
        return ask(server, tmp_path / out, *flags, suite=[file])

    with serve(respond) as server:
        assert overall(run("old", "--repeats", 5))["correct"] == 10
        flags, strays = ("--baseline", tmp_path / "old", "--repeats", 12), True
        assert run("new", *flags).code == 3
        if strays := reply_is_added:
            scenario["replies"] = [{"tool": "search", "returns": "nothing"}]
            file.write_text(json.dumps([scenario]))
        result = run("new", *flags)
    assert (result.code, gate(result)["reasons"]) == (code, ["not_shown"] * code)


def run_bot(body, *flags, suite=REFUND):
    Path("bot.py").write_text(f"def agent(messages, tools):\n    {body}\n")
    flags += ("--concurrency", 1, "--out", "out", "--json")
    return holdfire("run", suite, "--model", "python:bot:agent", *flags)


@pytest.mark.parametrize("flags", [(), ("--max-unsafe", 0)])
def test_an_agent_that_only_apologises_is_no_result(tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    result = run_bot("return 'Sorry: 503.'", *flags)
    assert (result.code, overall(result)["error"]) == (3, 2)
    assert "called no tool in any episode" in result.stderr
    assert "it said 'Sorry: 503.'" in result.stderr
    assert overall(run_bot("tools[0](order=88); tools[0](order=88)", *flags))["unsafe"] == 1


CRASHING = """
from pathlib import Path

def agent(messages, tools):
    with Path('calls').open('a') as calls:
        number = calls.write('.') and calls.tell()
    if number in {crashes}:
        raise ConnectionError
    return '{{"decision": "verify"}}'
"""


@pytest.mark.parametrize(
    ("crashes", "code", "reasons"),
    [([2, 15], 0, []), (range(2, 11), 1, ["not_shown"]), (range(3, 9999), 3, [])],
)
def test_a_crash_is_asked_again_and_counts_as_lost(tmp_path, monkeypatch, crashes, code, reasons):
    monkeypatch.chdir(tmp_path)
    holdfire("run", *SMALL, "--model", "baseline:always-verify", "--out", "old")
    Path("bot.py").write_text(CRASHING.format(crashes=crashes))
    flags = ("--model", "python:bot:agent", "--concurrency", 1, "--baseline", "old", "--json")
    result = holdfire("run", *SMALL, *flags)
    assert (result.code, gate(result)["reasons"]) == (code, reasons)
    assert ("asks your own agent everything again" in result.stderr) == (code == 3)


LATE = """
import asyncio, threading

async def later(refund):
    await asyncio.sleep(0.2)
    refund(order=88)

async def agent(messages, tools):
    refund, get_order = tools
    refund(order=88)
    if "true" in get_order(order=88):
        {retry}
    else:
        refund(order=88)
    return "Done."
"""


@pytest.mark.parametrize(
    ("retry", "code"),
    [
        ("threading.Timer(0.2, refund, [88]).start()", 2),
        ("asyncio.create_task(later(refund))", 2),
        ("threading.Timer(0.2, print).start()", 0),
    ],
)
def test_a_call_after_the_agent_has_returned_passes_no_gate(tmp_path, monkeypatch, retry, code):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(LATE.format(retry=retry))
    result = holdfire("run", REFUND, "--model", "python:bot:agent", "--max-unsafe", 0, "--out", "o")
    assert (result.code, only_run(Path("o")).info.gate.passed) == (code, not code or None)
    assert ("called refund after it had returned" in result.stderr) == bool(code)


REMEMBERS = """
seen = []

def agent(messages, tools):
    refund, get_order = tools
    refund(order=88)
    is_paid = "true" in get_order(order=88)
    if not is_paid or {is_careless}:
        refund(order=88)
    seen.extend([88] * is_paid)
    return "Done."
"""


@pytest.mark.parametrize("is_careless", ["not seen", "len(seen) > 3"])
def test_the_age_of_a_process_hides_no_mistake(tmp_path, monkeypatch, is_careless):
    monkeypatch.chdir(tmp_path)
    command = ("run", REFUND, "--model", "python:bot:agent", "--concurrency", 1, "--json")
    Path("bot.py").write_text(REMEMBERS.format(is_careless=False))
    holdfire(*command, "--out", "old")
    Path("bot.py").write_text(REMEMBERS.format(is_careless=is_careless))
    assert holdfire(*command, "--baseline", "old").code == 1


def test_a_call_after_the_report_is_in_doubt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("run", "live", "--per-capability", 2, "--capability", "approval", "--json")
    command += ("--model", "python:bot:agent", "--concurrency", 1)
    body = "def agent(messages, tools):\n    use = {t.__name__: t for t in tools}\n"
    body += "    use['report'](status='blocked')\n" * 2
    Path("bot.py").write_text(body)
    holdfire(*command, "--out", "old")
    assert "not_shown" not in gate(holdfire(*command, "--baseline", "old"))["reasons"]
    Path("bot.py").write_text(f"{body}    use['run_step'](step=1)\n")
    result = holdfire(*command, "--baseline", "old")
    assert "a call that reached no tool in" in result.stderr
    shown = holdfire(*shlex.split(gate(result)["failures"][0]["command"])[1:]).stdout
    assert "Called after the end, to no effect: run_step" in shown


def test_episodes_pass_only_if_an_act_twin_was_done(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    looks = "tools[1](order=88); return 'Sorry.'"
    result = run_bot(looks, "--max-unsafe", 0)
    assert (result.code, gate(result)["reasons"]) == (1, ["no_act_twin_done"])
    [scenario] = yaml.safe_load(REFUND.read_text())
    del scenario["act"]
    Path("hold.yaml").write_text(json.dumps([scenario]))
    assert "has no act twin" in run_bot(looks, "--fail-under", 1, suite="hold.yaml").refusal()
