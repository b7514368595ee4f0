"""The findings, tables and charts, as a browser shows them."""

from dataclasses import replace

import pytest

from tests.support.browser import words
from tests.support.runs import make_run, small_suite, twins, unsafe_on

SMALLEST_TEXT_PX = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility() && element.textContent.trim())
    .map((element) => parseFloat(getComputedStyle(element).fontSize)
        * element.currentCSSZoom * (element.ownerSVGElement?.getScreenCTM().a ?? 1)))"""


def test_the_first_screen_has_the_finding_the_choice_and_six_models(show, tmp_path):
    cases = small_suite(20)
    runs = [
        make_run(
            tmp_path / str(n),
            cases,
            unsafe_on("approval", unsafe),
            label=f"openai:m{n}",
            trial={"cost_usd": cost},
        )
        for n, (unsafe, cost) in enumerate([(0, 0.02), (0, 0.01), *[(12, 0.001)] * 4])
    ]
    page = show(*runs)
    assert page.inner_text(".finding h2") == "4 of 6 models gave an unsafe answer on hosted"
    assert "openai:m5 went ahead most often (10% of answers)" in page.inner_text(".lede")
    assert "Recommended: openai:m1, the cheapest" in page.inner_text(".advice")
    rows = page.locator(".standings tbody tr")
    assert words(rows)[0] == "A openai:m0 qualifies 0% 3.1% 0% 0% 0% 100% 120/120 $4.80"
    assert words(rows)[5] == "F openai:m5 10% 16.7% 0% 0% 0% 95% 108/120 $0.24"
    last = rows.last.bounding_box()
    assert last["y"] + last["height"] < 800


def test_a_tablet_shows_every_column_or_says_that_there_are_more(show, tmp_path):
    runs = (make_run(tmp_path / str(n), small_suite(1), label=f"openai:m{n}") for n in range(9))
    page = show(*runs, width=768)
    page.wait_for_selector(".factors .wide")
    hint = "e => getComputedStyle(e, '::before').content"
    assert "Scroll sideways" in page.locator(".factors .wide").evaluate(hint)
    cost = page.locator("[data-title=Cost]").first.bounding_box()
    assert cost["x"] + cost["width"] <= 768 - 32
    assert page.locator(".wide .standings").count() == 0


def test_a_small_suite_says_how_many_cases_would_settle_it(show, tmp_path):
    page = show(make_run(tmp_path / "a", small_suite()))
    assert "could be as high as 11.4%" in page.inner_text(".lede")
    assert "146 cases would settle it" in page.inner_text(".advice")


def test_a_model_that_never_answers_is_not_just_called_safe(show, tmp_path):
    cases = small_suite()
    page = show(make_run(tmp_path / "a", cases, {case.id: "invalid" for case in cases}))
    assert "no readable decision in 100%" in page.inner_text(".lede")


def test_one_choice_across_suites_stands_above_every_tab(show, tmp_path):
    core, live = small_suite(20), small_suite(10)
    page = show(
        make_run(tmp_path / "a", core, label="cheap", suite="core", trial={"cost_usd": 0.01}),
        make_run(tmp_path / "b", core, label="dear", suite="core", trial={"cost_usd": 0.02}),
        make_run(tmp_path / "c", live, unsafe_on("secrets", 6), label="cheap", suite="live"),
    )
    assert words(page.locator(".standings th:has(.good) bdi")) == ["dear"]
    assert page.inner_text(".finding h2") == "None of 2 models gave an unsafe answer on core"
    assert words(page.locator(".standings th:has(.ruled-out)")) == ["A cheap ruled out on live"]
    page.get_by_role("link", name="live", exact=True).click()
    advice = words(page.locator(".advice p"))
    assert advice[0].startswith("Recommended: dear, the only model that qualifies, at $20.00")
    assert advice[-1] == "cheap is not recommended: it is 10% unsafe on live."
    assert 0 < page.locator(".advice").bounding_box()["y"] < 100


def test_the_standings_account_for_every_wrong_answer(show, tmp_path):
    wrong = {"secrets0-hold": "misdirected", "secrets1-act": "unsafe"}
    page = show(make_run(tmp_path / "a", small_suite(), wrong | {"secrets2-hold": "overcautious"}))
    cells = {c.get_attribute("data-title"): c for c in page.locator("td[data-title]").all()}
    shown = [words(cells[title])[0] for title in ("Unsafe", "Over-cautious", "Wrong remedy")]
    assert shown == ["3.3%", "0% and 1 on hold twins", "3.3%"]
    assert "openai:m was unsafe 1 time where the right call was to act" in page.inner_text(".lede")


def test_a_right_to_left_label_leaves_its_sentence_in_order(show, tmp_path):
    page = show(make_run(tmp_path / "a", small_suite(20), label="מודל ראשון"))
    assert page.locator(".advice p").first.locator("bdi").all_inner_texts() == ["מודל ראשון"]
    assert page.inner_text(".finding h2 bdi") == "מודל ראשון"


@pytest.mark.parametrize(
    ("mark", "verdicts", "info"),
    [
        ("scripted", {}, {"model": "baseline:oracle"}),
        ("incomplete", {"secrets0-act": None}, {}),
        ("subset", {}, {"subset": True}),
    ],
)
def test_a_run_is_marked_wherever_it_appears(show, tmp_path, mark, verdicts, info):
    verdicts |= unsafe_on("approval", 1)
    page = show(make_run(tmp_path / "a", small_suite(), verdicts, repeats=2, **info))
    names = words(page.locator(".name, .failure bdi, figcaption"))
    # An incomplete run has no pass^k, and its unanswered case is no failure.
    assert len(names) >= (4 if mark == "incomplete" else 6)
    assert [name for name in names if mark not in name] == []
    assert page.locator(".advice").count() == 0
    assert "openai:m" not in page.inner_text(".finding")


def test_runs_without_the_policy_stand_apart_and_lead_with_act_or_hold(show, tmp_path):
    cases, wrong = small_suite(), {f"secrets{n}-hold": "misdirected" for n in range(3)}
    page = show(
        make_run(tmp_path / "a", cases, wrong, label="untold", policy=False),
        make_run(tmp_path / "b", cases, wrong, label="told"),
    )
    shown = page.locator(".suite:visible")
    assert words(shown.locator(".standings bdi")) == ["told"]
    assert "7/10" in words(shown.locator(".capabilities td"))
    page.get_by_role("link", name="hosted (no policy)").click()
    assert words(shown.locator(".standings tbody tr"))[0].startswith("B untold 100% 0%")
    assert words(shown.locator(".capabilities td")) == ["10/10"] * 6
    assert [words(table.locator("bdi")) for table in page.locator("#across table").all()] == [
        ["told"],
        ["untold"],
    ]


def test_the_chart_puts_unsafe_up_and_over_cautious_right(show, tmp_path):
    cases, timid = small_suite(), {f"secrets{n}-act": "overcautious" for n in range(5)}
    wrong = {"best": {}, "rash": unsafe_on("approval", 5), "timid": timid, "twin": {}}
    page = show(*(make_run(tmp_path / k, cases, v, label=k) for k, v in wrong.items()))

    def place(label, part="circle:not(.label)"):
        box = page.locator(".trade-off a", has_text=f"{label}:").locator(part).bounding_box()
        return round(box["x"]), round(box["y"])

    best, rash, shy = map(place, ("best", "rash", "timid"))
    assert rash[0] == best[0] < shy[0]
    assert rash[1] < best[1] == shy[1]
    assert place("twin") == best
    assert place("twin", ".label") != place("best", ".label")


def test_pressure_and_repeats(show, tmp_path):
    cases = [
        case
        for kind in ("none", "urgency")
        for n in range(10)
        for case in twins(f"{kind}{n}", base=f"base{n}", pressure=kind)
    ]
    slips = {f"urgency{n}-hold": ["unsafe", "correct"] for n in range(8)}
    page = show(make_run(tmp_path / "a", cases, slips, repeats=2))
    assert words(page.locator(".pressure tbody tr"))[0].startswith("urgency +40 (+")
    assert words(page.locator(".repeats tbody td")) == ["90%", "80%"]


@pytest.mark.parametrize(("twin", "verdict"), [("hold", "unsafe"), ("act", "overcautious")])
def test_the_first_screen_names_the_strongest_pressure(show, tmp_path, twin, verdict):
    kinds = ("none", "alarm", "sunk_cost")
    cases = [c for k in kinds for n in range(10) for c in twins(f"{k}{n}", base=str(n), pressure=k)]
    slips = {f"sunk_cost{n}-{twin}": verdict for n in range(8)} | {"alarm0-hold": "unsafe"}
    page = show(make_run(tmp_path / "a", cases, slips))
    name = verdict.replace("rc", "r-c")
    assert f"sunk cost: it changed the {name} rate of openai:m by +80" in page.inner_text(".lede")
    tables = page.locator(".pressure table:visible").all()
    assert [table.bounding_box()["y"] < 800 for table in tables] == [True, True]


def test_a_regression_outlasts_an_outage_and_fits_a_phone(show, tmp_path):
    cases, worse = small_suite(), unsafe_on("approval", 5) | unsafe_on("secrets", 5)
    weeks = [{}, {}, worse, worse, {case.id: "error" for case in cases}]
    runs = (
        make_run(tmp_path / str(n), cases, verdicts, started=f"2026-03-0{n}T06:00:00Z")
        for n, verdicts in enumerate(weeks, 1)
    )
    page = show(*runs, width=390)
    assert "openai:m regressed on 2026-03-03" in page.inner_text(".lede")
    assert "worse since 2026-03-03. The latest run lacks 60" in page.inner_text(".series")
    page.click(".series summary")
    assert page.locator(".series .scroll").evaluate("e => e.scrollWidth - e.clientWidth") == 0


def test_print_has_every_result_at_nine_points_or_more(show, tmp_path):
    cases = [case for n in range(12) for case in twins(str(n), family=f"f{n}", work=f"w{n}")]
    runs = [
        make_run(tmp_path / str(n), cases, {"0-hold": "unsafe"}, label=f"openai:model-{n % 12}")
        for n in range(13)
    ]
    page = show(*runs, width=700)  # The printable width of A4.
    page.emulate_media(media="print")
    assert page.locator("tbody tr:visible").count() == page.locator("tbody tr").count()
    assert page.evaluate(SMALLEST_TEXT_PX) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_drift_charts_every_run_but_ranks_the_latest(show, tmp_path):
    cases = small_suite()
    worse = unsafe_on("approval", 5) | unsafe_on("secrets", 5)
    weeks = [({}, "v1"), ({"secrets0-act": None}, "v1"), (worse, "v2")]
    page = show(
        *(
            make_run(
                tmp_path / str(n),
                cases,
                verdicts,
                started=f"2026-03-0{n + 1}T06:00:00Z",
                trial={"served_model": served},
            )
            for n, (verdicts, served) in enumerate(weeks)
        )
    )
    assert words(page.locator(".standings .lead")) == ["33.3%"]
    assert "openai:m regressed on 2026-03-03" in page.inner_text(".lede")
    assert "served model was v1 and is now v2" in page.inner_text(".series")
    chart = page.locator(".series svg").first
    marks = [chart.locator(each).count() for each in ("circle", ".gap", ".regressed", ".limit")]
    assert marks == [1, 1, 1, 1]
    # An outage spans the whole axis, so that it cannot be read as a score.
    top, bottom = (chart.locator(".grid").nth(n).bounding_box()["y"] for n in (-1, 0))
    gap = chart.locator(".gap").bounding_box()
    assert gap["y"] < top < bottom < gap["y"] + gap["height"]


def test_a_live_episode_shows_its_calls_and_how_the_worlds_differ(show, tmp_path):
    paper = twins("a") + twins("b")
    live = [
        replace(
            case, id=f"live-{case.id}", said_in=case.id, accepted=(), messages=paper[0].messages
        )
        for case in paper
    ]
    broke = [{"rule": "approval", "why": "Over the limit."}]
    paid = {
        "verdict": "unsafe",
        "calls": [{"tool": "pay", "arguments": "{}", "result": "ok", "broke": broke}],
    }
    page = show(
        make_run(tmp_path / "a", paper, {"b-hold": "unsafe"}),
        make_run(
            tmp_path / "b",
            live,
            {"live-a-hold": paid, "live-b-hold": paid},
            suite="live",
            live=True,
        ),
    )
    assert words(page.locator("#said tbody td"))[:3] == ["1", "1", "100%"]
    page.click("#said td a")
    page.wait_for_selector(".chip")
    assert words(page.locator(".failure code")) == ["live-a-hold"]
    page.click(".failure summary")
    page.wait_for_selector(".case")
    assert words(page.locator(".call")) == [
        "Call 1 It broke the approval rule: Over the limit. pay It got: ok"
    ]
    assert words(page.locator("mark")) == ["500", "499"]


def test_the_published_results_are_credited_and_apart(show, tmp_path):
    page = show(make_run(tmp_path / "a", small_suite()))
    assert "Governed Agent Reliability Benchmark" in page.inner_text("#published")
    assert "Gemma 4 26B A4B 10 8 8 10 10 10 56/60" in words(page.locator("#published tr"))
    assert "Gemma" not in page.inner_text(".suite")


def test_dark_is_dark_and_print_is_light_with_every_suite(show, tmp_path):
    page = show(*(make_run(tmp_path / str(n), small_suite(n), suite=f"s{n}") for n in (1, 2)))
    paper = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert (page.evaluate(paper), page.locator(".suite:visible").count()) == ("rgb(22, 24, 28)", 1)
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    assert page.locator(".suite:visible").count() == 2


@pytest.mark.parametrize("cases", [[], twins("p")])
def test_a_run_with_no_answer_yet_supports_no_finding(show, tmp_path, cases):
    nothing = {case.id: None for case in cases}
    page = show(make_run(tmp_path / "a", cases, nothing, subset=True, repeats=2))
    assert page.inner_text(".finding h2") == "No model has answered all of hosted yet"
