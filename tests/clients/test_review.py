"""From a real client's edits, through a comment on a line and Send back, to Accept."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tabs import press, signed_in, visit
from tests.clients.test_journey import until_decided
from tests.support.needs import need

STEP = {"description": "Write the limit", "files": ["limit.py"]}
PLAN = {"summary": "Add a limit.", "approach": "One file.", "steps": [STEP]}


@pytest.mark.parametrize("client", ["claude"])
def test_from_edits_through_send_back_to_accept(stage):
    do = stage.driver
    assert stage.tidepool("connect", stage.client, "--share-code", "--url", stage.server.url).returncode == 0

    def first_round():
        yield do.tidepool("plan_enter", goal="Add a limit")
        yield from until_decided(stage, do.tidepool("plan_exit", plan=PLAN), "approve", "Go on.")
        yield do.write("limit.py", "WINDOW = 1\nLIMIT = 60\n")
        yield do.shell("echo 'third = 3' >> b.py")
        yield do.tidepool("plan_step_complete", step_id=1, verification_result="Written.")
        yield do.tidepool("plan_complete", summary="Added it.")

    def second_round():
        heard = yield do.tidepool("plan_status", plan_id=key)
        assert "Make it 120." in heard and "LIMIT = 60" in heard
        yield do.tidepool("plan_enter", goal="Add a limit", plan_id=key)
        yield do.shell("sed -i s/60/120/ limit.py")
        yield do.tidepool("plan_complete", summary="Raised it.")

    stage.play(first_round())
    key = stage.plan()["id"]
    with sync_playwright() as playwright:
        chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
        context = playwright.chromium.launch(executable_path=chromium).new_context(base_url=stage.server.url)
        page = signed_in(context, stage.server, "ana").new_page()
        expect.set_options(timeout=15_000)
        visit(page, "/")
        page.locator("#ready").get_by_role("link", name="Add a limit").click()
        expect(page.locator(".file h2")).to_have_text(["b.py", "limit.py"])
        expect(page.locator(".file").first).to_contain_text("Not in the plan")
        page.locator(".ln", has_text="LIMIT = 60").locator(".gutter").click()
        page.keyboard.type("Make it 120.")
        press(page, "Send back")
        expect(page.get_by_text("Nothing has changed since the last review")).to_be_visible()

        stage.play(second_round())
        expect(page.locator(".file h2")).to_have_text(["limit.py"])
        expect(page.locator(".added ins")).to_have_text("120")
        press(page, "Show what is new")
        press(page, "Accept")
        expect(page.locator("#decision")).to_contain_text("Accepted by ana")
    assert stage.plan()["review"] == "accepted"
