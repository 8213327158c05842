import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from benchmarks.run import Skipped
from benchmarks.server import Server, scratch_environment


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def tab(server: Server, person: str = "reviewer") -> Iterator[Page]:
    """In a headless Chromium, signed in."""
    if not chromium():
        raise Skipped("It needs Chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), env={**scratch_environment(server.folder)})
        context = browser.new_context()
        name, value = server.accounts["cookies"][person]
        context.add_cookies([{"name": name, "value": value, "url": server.url}])
        yield context.new_page()
        browser.close()
