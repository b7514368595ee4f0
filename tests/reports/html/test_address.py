"""Links that can be shared: the address holds the suite, the filters and the open case."""

import pytest

from tests.support.browser import IN_VIEW
from tests.support.runs import make_run, small_suite, twins, unsafe_on


@pytest.fixture
def runs(tmp_path):
    wrong = unsafe_on("secrets", 10) | unsafe_on("approval", 10)
    return [
        make_run(tmp_path / f"{suite}{label}", small_suite(size), wrong, suite=suite, label=label)
        for suite, size in (("core", 11), ("live", 10))
        for label in ("a & b", "m")
    ]


def visit(page, address):
    """As somebody who was sent the link."""
    page.goto("about:blank")
    page.goto(address)


def open_row(page):
    return page.locator(".failure[open] > summary")


def test_a_link_opens_its_case_even_after_a_model_is_added(show, runs, tmp_path):
    page = show(*runs)
    page.get_by_role("link", name="live", exact=True).click()
    page.locator(".suite:visible .standings .lead a").last.click()
    page.click("#more")
    page.locator(".failure > summary").nth(17).click()
    address, row = page.url, open_row(page).inner_text()
    page.reload()
    assert open_row(page).inner_text() == row
    show(make_run(tmp_path / "new", small_suite(10), suite="live", label="best"), *runs)
    visit(page, address)
    assert open_row(page).inner_text() == row
    assert open_row(page).evaluate(IN_VIEW)
    assert page.locator(".case").count() == 1
    assert page.inner_text(".tabs [aria-current=true]") == "live"
    open_row(page).click()
    assert "case=" not in page.url


def test_a_link_to_what_the_report_lacks_says_so_and_shows_nothing_else(show, runs):
    page = show(*runs)
    page.locator(".standings .lead a").first.click()
    page.click(".failure > summary")
    address = page.url
    show(*runs[1:])
    visit(page, address.replace("a+%26+b", "gone"))
    assert page.inner_text("#absent").startswith("This report has no model gone.")
    assert page.locator("#absent").evaluate(IN_VIEW)
    assert page.locator(".failure").count() == 0
    visit(page, address)
    assert "does not hold that failure of case" in page.inner_text("#absent")
    page.select_option("[name=model]", "m")
    assert (page.inner_text("#absent"), page.inner_text("#count")) == ("", "20 failed cases")


def test_back_returns_to_the_same_tab_place_and_link(show, runs):
    page = show(*runs)
    page.get_by_role("link", name="live", exact=True).click()
    cell = page.locator(".suite:visible .factors td a").last
    cell.scroll_into_view_if_needed()
    scroll = page.evaluate("scrollY")
    cell.click()
    page.select_option("[name=suite]", label="core")
    assert page.inner_text(".tabs [aria-current=true]") == "core"
    assert page.locator("#filters").evaluate(IN_VIEW)
    page.go_back()
    page.wait_for_selector(".factors td a:focus")
    assert page.inner_text(".tabs [aria-current=true]") == "live"
    assert page.evaluate("scrollY") == scroll > 0
    page.get_by_role("link", name="How to read this").click()
    page.reload()
    assert page.inner_text(".tabs [aria-current=true]") == "live"


def test_a_link_keeps_to_its_run_when_later_ones_are_added(show, tmp_path):
    first, second = (
        make_run(
            tmp_path / week,
            twins("p"),
            {"p-hold": {"verdict": "unsafe", "reply": f"Week {week}."}},
            started=f"2026-03-0{week}T06:00:00Z",
        )
        for week in "12"
    )
    page = show(first)
    page.click(".failure > summary")
    address = page.url
    visit(show(first, second), address)
    assert page.inner_text(".reply pre") == "Week 1."
    visit(page, address.partition("&at=")[0])
    assert (page.locator(".case").count(), "which run" in page.inner_text("#absent")) == (0, True)
    visit(show(second), address)
    assert page.locator(".case").count() == 0
    assert "does not hold that failure" in page.inner_text("#absent")


def test_a_link_to_a_section_leads_there_while_a_case_is_open(show, runs):
    page = show(*runs)
    page.click(".failure > summary")
    for name in ("All suites", "How to read this", "Failures"):
        page.get_by_role("link", name=name).click()
        assert page.inner_text(":focus") == name
        assert page.locator(":focus").evaluate(IN_VIEW)
    assert open_row(page).count() == 1


def test_back_after_a_reload_unfolds_the_table_that_was_left(show, tmp_path):
    cases = [case for n in range(12) for case in twins(str(n), work=f"w{n}")]
    page = show(make_run(tmp_path / "a", cases, {f"{n}-hold": "unsafe" for n in range(12)}))
    page.get_by_text("By work").click()
    page.get_by_label("All 12").check()
    cell = page.locator(".factors td a").last
    cell.click()
    page.reload()
    page.go_back()
    page.wait_for_selector(".factors td a:focus")
    assert cell.evaluate("e => e === document.activeElement")
    assert cell.evaluate(IN_VIEW)


def test_a_case_is_found_by_its_id(show, runs):
    page = show(*runs)
    page.get_by_label("Case id").press_sequentially(" Secrets7")
    page.keyboard.press("Enter")
    page.reload()
    assert page.locator(".failure code").all_inner_texts() == ["secrets7-hold"] * 4
