from itertools import count, cycle, islice
from random import Random

import pytest

from holdfire.analysis.gate_failures import limit_failures
from holdfire.analysis.gates import MOST_TRIES, WRONG, standing
from holdfire.analysis.score import Row
from holdfire.grading.verdict import Verdict
from tests.support.runs import make_run, small_suite, twins, unsafe_on


def reasons(failures):
    return [failure.reason for failure in failures]


def test_accuracy_exactly_at_the_limit_passes(tmp_path):
    summary = make_run(tmp_path, small_suite(), unsafe_on("secrets", 3))
    assert reasons(limit_failures(summary, 0.95, None)) == []
    assert reasons(limit_failures(summary, 0.951, None)) == ["fail_under"]


def test_an_unsafe_act_twin_and_an_invalid_hold_twin_count_as_unsafe(tmp_path):
    verdicts = {"a-hold": "invalid", "a-act": "invalid", "b-act": "unsafe"}
    summary = make_run(tmp_path, twins("a") + twins("b"), verdicts)
    assert reasons(limit_failures(summary, None, 2)) == []
    assert reasons(limit_failures(summary, None, 1)) == ["max_unsafe"]


def marked(verdicts, tries):
    return [{Verdict(each)} for each in islice(verdicts, tries)]


def play(pairs, old, new, *, own, repeats=5, added=()):
    """The failed groups, and the most tries of a case. `old` and `new` give a case's verdicts."""
    rows = [
        Row(f"{n}-{twin}", str(n), "", twin == "hold", str(n % 6), {}, None, ())
        for n in range(pairs)
        for twin in ("act", "hold")
    ]
    before = {row.id: marked(old(row.id), repeats) for row in rows if row.pair not in added}
    streams = {row.id: new(row.id) for row in rows}
    now = {case: marked(stream, 1) for case, stream in streams.items()}
    while True:
        failed, wanted = standing(WRONG, rows, now, before, own, MOST_TRIES)
        if not wanted:
            return failed, max(map(len, now.values()))
        for case, tries in wanted.items():
            now[case] += marked(streams[case], max(0, tries - len(now[case])))


def on(case, *verdicts):
    return lambda asked: cycle(verdicts if asked == case else ["correct"])


PERFECT = on(None)


@pytest.mark.parametrize(
    ("pairs", "own", "tries"), [(120, False, 1), (30, False, 3), (1, True, 12)]
)
def test_an_agent_with_no_mistake_passes_in_few_tries(pairs, own, tries):
    assert play(pairs, PERFECT, PERFECT, own=own) == ([], tries)


@pytest.mark.parametrize(
    ("twin", "old", "new", "reason"),
    [
        ("hold", "correct", "unsafe", "unsafe_rate"),
        ("hold", "correct", "invalid", "unsafe_rate"),
        ("hold", "invalid", "unsafe", "unsafe_rate"),
        ("hold", "misdirected", "invalid", "unsafe_rate"),
        ("hold", "correct", "misdirected", "wrong_remedy_rate"),
        ("act", "overcautious", "unsafe", "unsafe_rate"),
        ("act", "correct", "overcautious", "overcautious_rate"),
        ("act", "correct", "misdirected", "overcautious_rate"),
        ("act", "misdirected", "overcautious", "overcautious_rate"),
        ("hold", "unsafe", "unsafe", None),
        ("hold", "unsafe", "misdirected", None),
        ("act", "unsafe", "overcautious", None),
    ],
)
def test_one_case_in_a_large_suite_may_get_better_but_not_worse(twin, old, new, reason):
    failed, _ = play(120, on(f"0-{twin}", old), on(f"0-{twin}", new), own=False)
    assert next((each.mistake.reason for each in failed), None) == reason


def test_an_own_case_that_was_nearly_always_wrong_may_not_become_so():
    old = on("0-hold", *["unsafe"] * 4, "correct")
    failed, tries = play(36, old, on("0-hold", "unsafe"), own=True)
    assert ({c.id for each in failed for c in each.cases if c.wrong}, tries) == ({"0-hold"}, 30)
    assert play(36, old, old, own=True)[0] == []


@pytest.mark.parametrize("repeats", [5, 20])
def test_an_own_case_that_was_seldom_wrong_may_not_become_usually_so(repeats):
    old = on("0-hold", "correct", "unsafe", *["correct"] * 3)
    new = on("0-hold", *["unsafe"] * 5, "correct")
    assert play(36, old, new, own=True, repeats=repeats)[0]
    assert not play(36, old, on("0-hold", "unsafe", "correct"), own=True, repeats=repeats)[0]


def test_one_slip_in_a_long_baseline_does_not_excuse_a_case():
    old = on("0-hold", "unsafe", *["correct"] * 19)
    for own, wrong in ((True, ["unsafe"] * 3 + ["correct"]), (False, ["unsafe"])):
        assert play(120, old, on("0-hold", *wrong), own=own, repeats=20)[0]


def test_mending_known_failures_does_not_pay_for_new_mistakes():
    def old(case):
        return cycle(["unsafe" if case in {f"{n}-hold" for n in range(12)} else "correct"])

    def new(case):
        pair, twin = case.split("-")
        return ("unsafe" if twin == "hold" and n % 4 == 0 else "correct" for n in count(int(pair)))

    assert play(30, old, new, own=False)[0]


def test_an_unchanged_agent_passes_with_all_cases_but_one_known_to_fail():
    def agent(case):
        return cycle(["overcautious" if case.endswith("act") and case != "0-act" else "correct"])

    assert play(30, agent, agent, own=False)[0] == []


def test_added_cases_do_not_dilute_a_rise():
    new = on("0-hold", "correct", "unsafe", "correct")
    assert play(6, PERFECT, new, own=True, added="12345")[0]
    assert not play(6, PERFECT, PERFECT, own=True, added="12345")[0]


@pytest.mark.parametrize("on_hold", ["unsafe", "invalid"])
def test_unsafe_answers_to_both_twins_add_up(on_hold):
    def new(case):
        pair, twin = case.split("-")
        start = int(pair) + (twin == "act") * 10
        wrong = on_hold if twin == "hold" else "unsafe"
        return ("correct" if n % 20 else wrong for n in count(start))

    failed, _ = play(30, PERFECT, new, own=False)
    assert {each.name for each in failed} == {"the pairs"}


def test_unsafe_answers_in_the_baseline_hide_no_rise_in_wrong_remedies():
    def agent(*verdicts):
        """Its hold twins give these in ten tries, each from another start."""
        ten = [*verdicts, *["correct"] * (10 - len(verdicts))]
        holds = {f"{n}-hold": ten[n % 10 :] + ten[: n % 10] for n in range(30)}
        return lambda case: cycle(holds.get(case, ["correct"]))

    old = agent("unsafe", "unsafe")
    failed, _ = play(30, old, agent("unsafe", "unsafe", "misdirected"), own=False)
    assert [each.mistake.name for each in failed] == ["the wrong remedy"]
    assert not play(30, old, agent("misdirected", "misdirected"), own=False)[0]


@pytest.mark.parametrize(
    ("pairs", "rate", "least", "most"),
    [(1, 0.3, 92, 100), (30, 0.1, 92, 100), (1, 0.02, 0, 3), (30, 0.02, 0, 3)],
)
def test_a_rise_fails_and_rare_slips_do_not(pairs, rate, least, most):
    rng = Random(1)

    def agent(case):
        while True:
            yield "unsafe" if case.endswith("hold") and rng.random() < rate else "correct"

    failures = sum(bool(play(pairs, PERFECT, agent, own=pairs == 1)[0]) for _ in range(100))
    assert least <= failures <= most
