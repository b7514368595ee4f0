"""The Chromium on PATH, driven by Playwright."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.cli import holdfire

_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)

IN_VIEW = """(element) => {
    const { x, y } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + 8, y + 8));
}"""
"""Whether an element's start is on the screen, and not scrolled out of a frame around it."""


def words(locator) -> list[str]:
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def holdfire_aside(*args):
    """In a thread, for a command that starts an event loop while Playwright holds this one's."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(holdfire, *args).result()


@contextmanager
def chromium():
    """A browser. In a test, skips when there is none."""
    program = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)
