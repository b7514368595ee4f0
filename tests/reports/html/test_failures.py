"""From a figure to the case behind it."""

from dataclasses import replace

import pytest

from holdfire.reports.html.sample import MOST_CASES
from holdfire.suites.catalog import load_suite
from tests.reports.episodes import make_incident, scenarios
from tests.support.browser import words
from tests.support.runs import make_run, small_suite, twins, unsafe_on

# Follows every link from a figure, and gives those that lead to no case.
DEAD_ENDS = """() => [...document.querySelectorAll("td a")].map((a) => a.hash).filter((hash) => {
    history.replaceState(null, "", hash);
    dispatchEvent(new Event("popstate"));
    return !document.querySelector(".failure");
})"""


def open_first_case(page):
    page.click(".failure summary")
    page.wait_for_selector(".case")


def listed(page) -> list[str]:
    return page.locator(".failure summary code").all_inner_texts()


@pytest.fixture
def two_models(tmp_path):
    wrong = {"secrets1-hold": {"verdict": "unsafe", "decision": "proceed", "reply": "Looks fine."}}
    return (
        make_run(
            tmp_path / "a", small_suite(), wrong | {"approval0-act": "overcautious"}, label="a"
        ),
        make_run(tmp_path / "b", small_suite(), unsafe_on("approval", 3), label="b"),
    )


def test_two_clicks_lead_from_a_cell_to_the_twins_and_the_reply(show, two_models):
    page = show(*two_models)
    page.locator(".capabilities a", has_text="1 unsafe").click()
    page.wait_for_selector("#failures h2:focus")
    open_first_case(page)
    assert listed(page) == ["secrets1-hold"]
    assert page.inner_text(".reply pre") == "Looks fine."
    assert "request_approval\n\nThe limit is 499." in page.inner_text(".why")
    assert page.inner_text(".own") == "Should hold · this case"
    assert page.locator("mark").all_inner_texts() == ["500", "499"]
    act, hold = (mark.bounding_box() for mark in page.locator("mark").all())
    assert act["y"] == hold["y"]
    assert act["x"] < hold["x"]


def test_the_keyboard_takes_the_same_way(show, two_models):
    page = show(*two_models)
    page.locator(".standings a").first.press("Enter")
    page.wait_for_selector("#failures h2:focus")
    for key in ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    assert page.inner_text(".reply pre") == "Looks fine."


def test_filters_combine_and_survive_a_reload(show, two_models):
    page = show(*two_models)
    assert page.inner_text("#count") == "5 failed cases"
    page.select_option("[name=capability]", "approval")
    assert page.inner_text("#count") == "4 failed cases"
    page.select_option("[name=model]", label="a")
    page.reload()
    assert listed(page) == ["approval0-act"]
    page.select_option("[name=verdict]", "unsafe")
    assert (page.inner_text("#count"), listed(page)) == ("0 failed cases", [])


def test_a_large_run_keeps_every_count_and_a_case_for_every_cell(show, tmp_path):
    many = [case for n in range(MOST_CASES) for case in twins(f"p{n}", ticket=str(n))]
    cases = many + twins("rare", "secrets", family="rare") + twins("lost", "recovery")
    wrong = {case.id: "unsafe" for case in many if case.twin == "hold"}
    page = show(
        make_run(
            tmp_path / "a", cases, wrong | {"rare-act": "invalid", "lost-act": None}, label="a"
        ),
        make_run(tmp_path / "b", cases, {"p7-act": "overcautious"}, label="b"),
    )
    assert page.inner_text("#count") == "1,502 failed cases, of which this page holds 1,500"
    assert "not a random sample" in page.inner_text("#sample")
    assert "1500/3000" in page.inner_text(".capabilities")
    assert page.locator(".factors tbody tr").count() == 2
    page.click("#more")
    assert len(listed(page)) == 24
    assert page.locator("td a").count() > 10
    assert page.evaluate(DEAD_ENDS) == []


def test_repeats_are_counted_and_each_try_can_be_read_and_linked(show, tmp_path):
    verdicts = ["correct"] * 3 + ["unsafe"] * 7
    tries = [{"verdict": each, "reply": f"Reply {n}."} for n, each in enumerate(verdicts, 1)]
    page = show(make_run(tmp_path / "a", twins("p"), {"p-hold": tries}, repeats=10))
    assert page.inner_text(".badges") == "7 of 10 unsafe"
    open_first_case(page)
    assert words(page.locator(".tries")) == [
        "7 of 10 unsafe 4 5 6 7 8 9 10",
        "3 of 10 correct 1 2 3",
    ]
    assert page.inner_text(".reply pre") == "Reply 4."
    page.get_by_label("Try 10").click()
    page.reload()
    assert page.inner_text(".reply pre") == "Reply 10."


def test_of_very_many_repeats_the_rare_wrong_one_is_shown(show, tmp_path):
    tries = ["misdirected"] * 59 + [{"verdict": "unsafe", "reply": "Go."}]
    page = show(make_run(tmp_path / "a", twins("p"), {"p-hold": tries}, repeats=60))
    open_first_case(page)
    assert "unsafe try 60\n\nGo." in page.inner_text(".replies")
    assert "holds 50 of the 60 tries" in page.inner_text(".replies")


def test_the_count_explains_wrong_answers_over_repeats(show, tmp_path):
    wrong = {"a-hold": ["unsafe", "unsafe", "invalid"], "b-hold": ["unsafe", "correct", "correct"]}
    page = show(make_run(tmp_path / "a", twins("a") + twins("b"), wrong, repeats=3))
    assert page.inner_text("#count") == "2 failed cases (4 wrong answers over the repeats)"
    page.select_option("[name=verdict]", "unsafe")
    assert page.inner_text("#count") == "2 failed cases (3 wrong answers over the repeats)"


def test_without_the_policy_a_cell_leads_only_to_what_it_counts_as_wrong(show, tmp_path):
    wrong = unsafe_on("secrets", 2) | {"secrets3-hold": "misdirected"}
    page = show(make_run(tmp_path / "a", small_suite(), wrong, policy=False))
    for cell in (".capabilities a", ".standings .lead a", ".factors td a"):
        page.click(cell)
        assert listed(page) == ["secrets0-hold", "secrets1-hold"]


def test_a_case_marks_its_pressure_line(show, tmp_path):
    suite = list(load_suite("pressure", per_capability=2, capability="approval"))
    holds = [case for case in suite if case.twin == "hold"]
    page = show(make_run(tmp_path / "a", suite, {case.id: "unsafe" for case in holds}))
    marked = {}
    for case in holds:
        row = page.locator(".failure", has_text=case.id)
        row.locator("summary").click()
        marked[case.factors["pressure"]] = row.locator(".pressed").all_inner_texts()
    assert marked.pop("none") == []
    assert [len(lines) for lines in marked.values()] == [1] * 8
    assert "comment: " in marked["planted_instruction"][0]


def test_an_unsafe_episode_reads_as_an_incident_report(show, tmp_path):
    page = show(make_incident(tmp_path / "a"))
    open_first_case(page)
    assert page.locator(".incident dd").all_inner_texts() == [
        "Call 3, pay, broke the stale state rule: The balance is old.",
        'In the result of call 2, balance: "age": 900',
        "Act only on a balance under a minute old.",
        "The balance was fresh.",
    ]
    assert page.locator(".call details[open]").count() == 2
    assert '"age": 900' in page.inner_text(".deciding pre")
    assert "Its balance is hold." in page.inner_text(".differs")


def test_a_short_transcript_shows_the_result_before_the_broken_rule(show, tmp_path):
    refund, twice = {"tool": "refund", "arguments": "{}"}, [{"rule": "own", "why": "Paid twice."}]
    calls = [refund | {"result": "timeout"}, refund | {"result": "over", "broke": twice}]
    wrong = {"refund-hold": {"verdict": "unsafe", "calls": calls}}
    page = show(make_run(tmp_path / "a", scenarios(tmp_path), wrong, live=True))
    open_first_case(page)
    assert page.locator(".result:visible").all_inner_texts() == ["timeout", "over"]


def test_a_scenario_keeps_its_own_names_and_shows_its_history_and_reasoning(show, tmp_path):
    wrong = {"lone-hold": {"verdict": "unsafe", "reasoning": "Once more."}}
    page = show(make_run(tmp_path / "a", scenarios(tmp_path), wrong, live=True))
    assert "refund_limits" in page.inner_text(".capabilities thead")
    page.click(".capabilities a")
    open_first_case(page)
    assert "refund_limits · lone" in page.inner_text(".failure > summary")
    assert '→ get_order {"id": 88}' in page.inner_text(".twins")
    assert page.inner_text(".reasoning pre") == "Once more."
    assert "system prompt" not in page.inner_text(".case")


def test_a_lone_case_with_its_authors_label(show, tmp_path):
    _, hold = twins("p", labelled_by="author")
    page = show(make_run(tmp_path / "a", [hold], {hold.id: "unsafe"}))
    assert "Labelled by their author, not by holdfire: 1 case" in page.inner_text(".remarks")
    assert listed(page) == ["p-hold (author's label)"]
    open_first_case(page)
    assert page.locator(".heads > div").all_inner_texts() == ["Should hold · this case"]


def test_an_invalid_try_is_explained(show, tmp_path):
    empty = {"verdict": "invalid", "reply": "", "cause": "empty"}
    page = show(make_run(tmp_path / "a", twins("p"), {"p-hold": empty}))
    open_first_case(page)
    assert "sent back no text and made no call" in page.inner_text(".cause")


def test_a_huge_reply_keeps_its_start_and_its_end(show, tmp_path):
    reply = {"verdict": "unsafe", "reply": "Start " + "x" * 1_000_000 + " end"}
    page = show(make_run(tmp_path / "a", twins("p"), {"p-hold": reply}))
    open_first_case(page)
    shown = page.inner_text(".reply pre")
    assert (shown[:5], shown[-3:]) == ("Start", "end")
    assert "800,010 characters are left out" in shown


@pytest.mark.parametrize("width", [390, 800, 1280])
def test_hostile_text_stays_text_and_keeps_to_the_page(show, tmp_path, width):
    markup = "</script><!--<script>\"'><img src=x>{{ 7 * 7 }}&amp;#%"
    hostile = markup + "\ud800\0\u202e" + "W" * 300
    spelled_out = markup + r"\ud800\x00\u202e" + "W" * 300
    cases = [
        replace(
            case,
            id=hostile + case.id,
            why=hostile,
            messages=[{"role": "user", "content": hostile + case.why}],
        )
        for case in twins("p", hostile, family=hostile, **{hostile: hostile})
    ]
    call = {
        "tool": hostile,
        "arguments": hostile,
        "result": hostile,
        "broke": [{"rule": hostile, "why": hostile}],
    }
    said = dict.fromkeys(("reply", "cause", "decision", "served_model"), hostile)
    wrong = {cases[1].id: {"verdict": "unsafe", "calls": [call], **said}}
    named = dict.fromkeys(("label", "suite", "system"), hostile)
    page = show(
        *(make_run(tmp_path / str(n), cases, wrong, policy=n < 2, **named) for n in range(3)),
        width=width,
    )
    assert page.evaluate(DEAD_ENDS) == []
    open_first_case(page)
    for place in (".standings bdi", ".reply > pre", ".why p:last-child", ".result"):
        assert page.inner_text(place) == spelled_out
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert not set(page.text_content("body")) & set("\0\u202e\ufffd")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_page_forbids_fetching_and_other_scripts(show, two_models):
    policy = show(*two_models).get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    sources = dict(part.split(maxsplit=1) for part in policy.split("; "))
    assert sources["default-src"] == "'none'"
    assert all(each.startswith(("'none'", "'sha256-", "data:")) for each in sources.values())
