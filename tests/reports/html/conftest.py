from contextlib import ExitStack
from functools import cache

import pytest

from holdfire.reports.html import write_page
from tests.support.browser import chromium

_running = ExitStack()


@cache
def _shared_tab():
    page = _running.enter_context(chromium()).new_page()
    page.set_default_timeout(180_000)  # Only against a hang: a busy machine can need over 30 s.
    return page


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    """Playwright holds an event loop, so it must be gone before other tests start theirs."""
    if not nextitem or nextitem.path.parent != item.path.parent:
        _shared_tab.cache_clear()
        _running.close()


@pytest.fixture
def tab():
    return _shared_tab()


@pytest.fixture
def show(tab, tmp_path):
    """Open the page of some runs. It may log no error and ask for nothing but itself."""
    file = tmp_path / "report.html"
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda asked: asked.url.startswith(file.as_uri()) or trouble.append(asked.url),
    }

    def open_page(*summaries, width=1280):
        write_page(summaries, file)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media="screen", color_scheme="light")
        tab.goto(file.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []
