"""Reviewing the code that a plan changed."""

import pytest
from playwright.sync_api import expect

from tests.browser.tabs import press, signed_in, visit
from tests.support.patches import changed

BEFORE = "".join(f"limit_{number} = {number}\n" for number in range(1, 121))
AFTER = BEFORE.replace("limit_5 = 5", "limit_5 = 500").replace("limit_90 = 90\n", "")
LONG = "".join(f"row_{number} = {number}\n" for number in range(1, 201))


@pytest.fixture
def key(live_agent, live_reviewer):
    key = live_agent.submit()
    live_reviewer.decide(key, "approve").ok()
    changed(live_agent, {"api/limits.py": (BEFORE, AFTER), "api/app.py": (None, LONG), "setup.py": (None, "x = 1\n")})
    return key


@pytest.fixture
def done(key, live_agent):
    live_agent.call("plan_complete", summary="Done.").ok()
    return key


def file(page, path):
    return page.locator(f'.file[data-path="{path}"]')


def line(page, text):
    return page.locator(".ln").filter(has=page.locator(f'xpath=code[.="{text}"]'))


def begin_comment(page, path, text, comment):
    file(page, path).scroll_into_view_if_needed()
    line(page, text).locator(".gutter").click()
    page.keyboard.type(comment)


def amend(live_agent, live_reviewer, key):
    """Another round goes by behind the open page."""
    digest = live_reviewer.get(f"plans/{key}/changes")["digest"]
    live_reviewer.decide(key, "send_back", digest=digest, note="More.").ok()
    changed(live_agent, {"setup.py": (None, "x = 2\n")})
    live_agent.call("plan_complete", summary="Done again.").ok()


def test_the_code_is_coloured_marked_and_laid_side_by_side(page, key):
    visit(page, f"/plans/{key}/changes/")
    expect(page.locator(".file").first).to_have_attribute("data-path", "setup.py")
    file(page, "api/limits.py").scroll_into_view_if_needed()
    old, new = line(page, "limit_5 = 5"), line(page, "limit_5 = 500")
    expect(new.locator("ins .mi")).to_have_text("500")
    assert old.bounding_box()["y"] < new.bounding_box()["y"]
    page.keyboard.press("s")
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    page.reload()
    expect(page.get_by_role("button", name="Side by side")).to_have_attribute("aria-pressed", "true")


def test_a_draft_fits_the_narrowest_phone(page, done):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(page, f"/plans/{done}/changes/")
    begin_comment(page, "setup.py", "x = 1", "x" * 300)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_tick_survives_a_reload_and_lapses_when_the_file_changes(page, key, live_agent):
    visit(page, f"/plans/{key}/changes/")
    page.keyboard.press("j")
    page.keyboard.press("v")
    visit(page, f"/plans/{key}/changes/")
    expect(page.locator("#viewed")).to_contain_text("1 of 3")
    expect(line(page, "x = 1")).to_be_hidden()
    changed(live_agent, {"setup.py": (None, "x = 2\n")})
    expect(line(page, "x = 2")).to_be_visible()
    expect(file(page, "setup.py").get_by_label("Viewed")).not_to_be_checked()


def test_an_update_moves_neither_the_line_nor_the_comment_being_typed(page, key, live_agent, live_reviewer):
    visit(page, f"/plans/{key}/changes/")
    begin_comment(page, "api/app.py", "row_100 = 100", "Why a ")
    top = line(page, "row_100 = 100").bounding_box()["y"]
    changed(live_agent, {"api/app.py": (None, "import os\n" * 7 + LONG), "a.py": (None, "y = 1\n" * 30)})
    expect(line(page, "row_100 = 100")).to_have_attribute("data-line", "107")
    assert line(page, "row_100 = 100").bounding_box()["y"] == pytest.approx(top, abs=2)
    page.keyboard.type("hundred?")
    page.reload()
    expect(line(page, "row_100 = 100").get_by_role("textbox")).to_have_value("Why a hundred?")
    press(page, "Save comment")
    expect(line(page, "row_100 = 100").locator(".comment")).to_contain_text("Why a hundred?")
    [comment] = live_reviewer.get(f"plans/{key}")["comments"]
    assert (comment["path"], comment["line"], comment["quote"]) == ("api/app.py", 107, "row_100 = 100")

    changed(live_agent, {"api/app.py": (None, LONG.replace("row_100 = 100\n", ""))})
    expect(file(page, "api/app.py").locator(".notes .comment .outdated")).to_be_visible()


def test_a_round_by_keyboard_then_the_next_opens_on_what_changed(page, done, live_agent, live_reviewer):
    visit(page, "/")
    page.locator("#ready a").click()
    expect(page.locator("body")).to_have_attribute("data-connection", "live")
    for key in ("j", "ArrowDown", "c", "N", "o", "Escape", "r", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing has changed since the last review")).to_be_visible()
    plan = live_reviewer.get(f"plans/{done}")
    assert (plan["status"], [(c["text"], c["quote"]) for c in plan["comments"]]) == ("executing", [("No", "x = 1")])

    changed(live_agent, {"setup.py": (None, "x = 2\n")})
    live_agent.call("plan_complete", summary="Done again.").ok()
    visit(page, f"/plans/{done}/changes/")
    expect(page.locator(".file")).to_have_count(1)
    expect(page.locator(".removed .comment .outdated")).to_be_visible()
    page.get_by_role("button", name="Accept").dblclick()
    expect(page.locator("#decision")).to_contain_text("Accepted by")
    assert live_reviewer.get(f"plans/{done}")["review"] == "accepted"


@pytest.mark.parametrize("tail", ["", "changes/"])
def test_accept_is_for_the_diff_that_was_seen(page, done, live_agent, live_reviewer, tail):
    visit(page, f"/plans/{done}/{tail}")
    amend(live_agent, live_reviewer, done)
    expect(page.locator("#moved-on")).to_be_visible()
    page.locator('a[href^="#file-"], #delivery a[href^="#step-"]').first.click()
    for come_back in (lambda: None, page.reload, lambda: (page.goto("/agents/"), page.go_back())):
        come_back()
        expect(page.locator("#moved-on")).to_be_visible()
        press(page, "Accept")
        expect(page.locator("#refusal")).to_be_visible()
    assert live_reviewer.get(f"plans/{done}")["review"] == "pending"
    if tail:
        press(page, "Show what is new")
    else:
        page.get_by_role("link", name="Review", exact=True).click()
        expect(line(page, "x = 2")).to_be_visible()
        page.go_back()
    expect(page.locator("#moved-on")).to_be_hidden()
    press(page, "Accept")
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    assert live_reviewer.get(f"plans/{done}")["review"] == "accepted"


def test_a_draft_goes_with_a_decision_from_the_plans_page(page, done, live_reviewer):
    visit(page, f"/plans/{done}/changes/")
    begin_comment(page, "api/limits.py", "limit_90 = 90", "Keep this.")
    visit(page, f"/plans/{done}/")
    expect(page.locator("#unsent-lines")).to_contain_text("1 unsent comment")
    press(page, "Send back")
    expect(page.locator("#plan.plan-executing")).to_be_visible()
    [comment] = live_reviewer.get(f"plans/{done}")["comments"]
    assert (comment["line"], comment["side"], comment["quote"]) == (90, "old", "limit_90 = 90")


def test_a_viewer_reads_and_sees_anothers_decision(new_context, server, done, live_reviewer, project):
    viewer = server.person(f"viewer-{done}", role="viewer", project=project)
    page = signed_in(new_context(base_url=server.url), server, viewer.name).new_page()
    visit(page, f"/plans/{done}/changes/")
    line(page, "x = 1").locator(".gutter").click()
    expect(page.locator("#changes textarea, #decision button")).to_have_count(0)
    live_reviewer.decide(done, "accept", digest=live_reviewer.get(f"plans/{done}/changes")["digest"]).ok()
    expect(page.locator("#decision")).to_contain_text(f"Accepted by {live_reviewer.name}")


def test_a_huge_file_and_a_minified_line_load_as_needed(page, key, live_agent):
    changed(live_agent, {"a.min.js": (None, "a=1;" * 50_000 + "end\n"), "b.txt": (None, "b\n" * 50_000)})
    visit(page, f"/plans/{key}/changes/")
    press(page, "Show 199,003 more characters")
    expect(file(page, "a.min.js").locator(".ln")).to_contain_text("a=1;end")
    huge = file(page, "b.txt")
    for number in (1, 2, 3):
        huge.locator(f'[data-part="{number}"]').scroll_into_view_if_needed()
        expect(huge.locator(f'[data-part="{number}"] .ln')).to_have_count(600)
    huge.get_by_role("link", name="Show more").click()
    expect(huge.locator(".ln")).to_have_count(3000 - 1)


def test_a_comment_on_a_line_is_edited_deleted_and_replied_to_like_any_other(page, key, live_agent):
    visit(page, f"/plans/{key}/changes/")
    for text in ("Drop this", "Why 2?"):
        begin_comment(page, "setup.py", "x = 1", text)
        press(page, "Save comment")
        expect(page.locator(".comment", has_text=text)).to_be_visible()
    page.get_by_text("Edit or delete").first.click()
    press(page, "Delete")
    expect(page.locator(".comment")).to_have_count(1)
    press(page, "Edit or delete")
    page.get_by_label("Your comment, edited").fill("Why 1?")
    press(page, "Save edit")
    expect(page.locator(".comment .saved")).to_have_text("Why 1?")
    [comment] = live_agent.call("plan_status")["plan"]["comments"]
    live_agent.call("plan_reply", comment_id=comment["id"], text="It is the default.").ok()
    expect(line(page, "x = 1").locator(".reply")).to_contain_text("It is the default.")


def test_a_wide_window_has_the_plan_beside_the_code(page, key):
    visit(page, f"/plans/{key}/changes/")
    steps = page.get_by_role("navigation", name="Steps of the plan")
    expect(steps).to_be_hidden()
    page.set_viewport_size({"width": 1440, "height": 900})
    expect(steps.get_by_role("listitem")).to_have_count(3)
    code = file(page, "setup.py").bounding_box()
    assert steps.bounding_box()["x"] > code["x"] + code["width"]
    steps.get_by_role("link", name="Document it").click()
    expect(steps.locator("[aria-current]")).to_contain_text("Document it")
    expect(page.locator(".file")).to_have_count(0)


def test_results_that_pile_up_leave_what_is_running_on_a_phones_screen(page, live_agent, live_reviewer):
    def finish(number):
        key = live_agent.submit(goal=f"Result {number}", session="one")
        live_reviewer.decide(key, "approve").ok()
        changed(live_agent, {"api/app.py": (None, f"x = {number}\n")}, session="one")
        live_agent.call("plan_complete", summary="Done.", session="one").ok()

    for number in range(8):
        finish(number)
    live_agent.call("plan_enter", goal="Still at work", session="other").ok()
    page.set_viewport_size({"width": 390, "height": 750})
    visit(page, "/")
    expect(page.get_by_role("link", name="Still at work")).to_be_in_viewport()
    page.get_by_role("link", name="Result 5").focus()
    page.keyboard.press("j")
    expect(page.get_by_role("link", name="Still at work")).to_be_focused()

    page.get_by_text("5 older").click()
    finish(8)
    expect(page.get_by_role("link", name="9 to review")).to_be_visible()
    expect(page.locator("#ready .row:visible")).to_have_count(9)
