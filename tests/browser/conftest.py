import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tabs import OTHER_HOST, signed_in
from tests.support.needs import need

expect.set_options(timeout=15_000)


# Playwright keeps an event loop running in this thread, and Django refuses to query beside one. So it ends with
# each module, and the tests in this folder reach the database only through a real server.
@pytest.fixture(scope="module")
def browser():
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    arguments = [f"--host-resolver-rules=MAP {OTHER_HOST} 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def new_context(browser):
    """Makes browser contexts. A script error, or anything that the security policy blocks, fails the test."""
    contexts, faults = [], []

    def make(**options):
        context = browser.new_context(**options)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        contexts.append(context)
        return context

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_context, server, live_reviewer):
    """A tab of the project's reviewer."""
    return signed_in(new_context(base_url=server.url), server, live_reviewer.name).new_page()
