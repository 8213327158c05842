"""Makes docs/images/*.png from `tidepool demo` on a scratch server. Needs the dev extra, and chromium on PATH.

Run it from the repository's root: python -m scripts.screenshots
"""

import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.browser import scenes
from tests.browser.tabs import expect_status, press, select, signed_in, visit
from tests.support.server import TIDEPOOL, Server
from tidepool.cli.demo import script
from tidepool.data_folder import DATABASE_NAME

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
PROJECT = "harbour"


def main() -> None:
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, DATABASE_URL="") as server,
        sync_playwright() as driver,
    ):
        reviewer = server.person("ana", project=PROJECT)
        others = scenes.others_at_work(partial(server.agent, project=PROJECT), reviewer)
        _backdate(server, {others["markdown"]: 12, others["modification"]: 4, others["executing"]: 2})
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = signed_in(browser.new_context(base_url=server.url, device_scale_factor=1.5), server, "ana").new_page()
        environment = {**server.env, "TIDEPOOL_TOKEN": server.agent("api-claude", project=PROJECT).token}
        command = [*TIDEPOOL, "demo", "--pace", "0", "--patience", "600"]
        demo = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        try:
            _review(page)
        finally:
            demo.terminate()
            demo.wait()


def _review(page: Page) -> None:
    visit(page, "/")
    row = page.locator(".plan-awaiting_approval").get_by_role("link", name=script.GOAL)
    expect(row).to_be_visible()
    expect(page.get_by_text(script.STEPS[1].todo)).to_be_visible()
    _shoot(page, "inbox", 1040)

    row.click()
    select(page.locator("#summary"), "the Redis that already holds sessions")
    press(page, "Comment on this")
    page.keyboard.type("Use a database number of its own, so that a flush can't sign everyone out.")
    press(page, "Save comment")
    expect(page.locator(".comment")).to_be_visible()
    _shoot(page, "plan", 1240)

    page.get_by_label("Note").fill("Good. Keep it behind a flag for the first week.")
    press(page, "Approve")
    expect(page.locator("#step-6.step-completed")).to_be_visible()
    press(page, "Approve change")
    expect_status(page, "completed")
    _shoot(page, "delivered", 800)

    page.get_by_role("link", name="Review", exact=True).click()
    page.locator(".ln.added", has_text="api_refusals_total").locator(".gutter").click()
    page.keyboard.type("Good idea. Add an alert for when a tier passes 5% too.")
    press(page, "Save comment")
    expect(page.locator(".comment")).to_be_visible()
    _shoot(page, "changes", 900, width=1440)


def _backdate(server: Server, minutes: dict[str, int]) -> None:
    """So that the inbox has waits to show."""
    with closing(sqlite3.connect(server.data / DATABASE_NAME)) as database, database:
        for column in ("waiting_since", "active_at"):
            earlier = f"UPDATE workplans_plan SET {column} = datetime({column}, ?) WHERE key = ?"
            database.executemany(earlier, [(f"-{age} minutes", key) for key, age in minutes.items()])


def _shoot(page: Page, name: str, height: int, width: int = 1200) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.reload()
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    if name == "changes":
        expect(page.locator(".added .s2").first).to_be_visible()  # its colours come after it
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=IMAGES / f"{name}-dark.png")
    page.emulate_media(color_scheme="light")
    page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
