import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright

from auditor.collect.browser.executable import find_browser
from tests.support.agency import serving_agency
from tests.support.dashboard import serving_board
from tests.support.platform import serving_platform
from tests.support.stories import SHOP
from tests.support.web import serving

# The deadline only keeps a broken test from hanging.
_TIMEOUT_MS = 60_000
expect.set_options(timeout=_TIMEOUT_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_browser(None))


@pytest.fixture(scope="package")
def agency(tmp_path_factory):
    """For tests that change nothing."""
    with serving() as web, serving_agency(tmp_path_factory.mktemp("agency"), web) as board:
        yield board


@pytest.fixture(scope="package")
def platform(tmp_path_factory):
    """For tests that change nothing."""
    with serving_platform(tmp_path_factory.mktemp("platform")) as board:
        yield board


@pytest.fixture
def board(tmp_path):
    with serving_board(tmp_path, {"url": SHOP}) as board:
        yield board


@pytest.fixture
def visit(browser):
    """Opens a page of a dashboard. The test fails if that page throws, breaks its CSP, or asks another server."""
    problems = []

    def open_page(board, path, **options):
        context = contexts.enter_context(browser.new_context(base_url=board.url, **options))
        context.set_default_timeout(_TIMEOUT_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(board.url) or problems.append(request.url))
        if path:
            page.goto(path)
        return page

    with contextlib.ExitStack() as contexts:
        yield open_page
    assert problems == []
