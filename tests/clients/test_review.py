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


@pytest.mark.parametrize("client", ["codex"])
def test_work_that_is_sent_together_with_a_completion_or_after_the_last(stage):
    do = stage.driver
    steps = [{"description": "Write it", "files": [name]} for name in ("one.py", "two.py", "three.py", "four.py")]

    def done(number):
        return do.tidepool("plan_step_complete", step_id=number, verification_result="Written.")

    def script():
        yield do.tidepool("plan_enter", goal="Write four files")
        yield from until_decided(stage, do.tidepool("plan_exit", plan=PLAN | {"steps": steps}), "approve", "Go on.")
        yield do.together(do.shell("sleep 1; echo 1 > one.py"), done(1))
        yield do.together(done(2), do.write("two.py", "2\n"))
        yield do.together(done(3), do.write("four.py", "4\n"))
        yield do.together(done(4), do.write("five.py", "5\n"))
        yield do.tidepool("plan_complete", summary="Wrote them.")
        yield do.shell("echo 6 > six.py")

    stage.play(script())
    key = stage.plan()["id"]
    found = {file["path"]: file["steps"] for file in stage.reviewer.get(f"plans/{key}/changes")["files"]}
    # Codex may also run the edit for step 4 before it completes step 3.
    assert found.pop("four.py") in ([3], [4])
    assert found == {"one.py": [1], "two.py": [2], "five.py": [4], "six.py": []}
    assert stage.server.run("audit", "verify").returncode == 0
