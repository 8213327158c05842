"""What a plan's page says about its conversations, and about writes that got past the gate."""

from playwright.sync_api import expect

from tests.support.conversations import Conversation


def test_enforced_is_taken_back_when_a_refused_write_runs(page, live_agent):
    chat = Conversation(live_agent, "one", branch="limits")
    page.goto(f"/plans/{chat.submit()}/")
    expect(page.locator(".masthead")).to_contain_text("Writes: enforced")
    expect(page.locator("#sessions")).to_contain_text("Claude Code limits")

    chat.write("api/app.py")
    expect(page.locator("#refused")).to_contain_text("api/app.py")
    chat.report("wrote", paths=["api/app.py"], verdict="refused")
    expect(page.locator(".masthead")).to_contain_text("Writes: not enforced")
    expect(page.locator("#attention")).to_contain_text("api/app.py ran although the gate had refused it")
    expect(page.locator("#refused")).to_contain_text("ran anyway")


def test_a_clear_with_no_sure_link_is_never_no_exceptions(page, live_agent, live_reviewer):
    plan_id = Conversation(live_agent, "one", client="codex").submit()
    Conversation(live_agent, "two", client="codex").report("start")
    live_reviewer.decide(plan_id, "approve").ok()
    Conversation(live_agent, "one", client="codex").report("changed")
    page.goto(f"/plans/{plan_id}/")
    expect(page.locator("#no-exceptions")).to_be_visible()
    Conversation(live_agent, "three", client="codex", cleared=True).report("start")
    expect(page.locator("#maybe-continued")).to_contain_text("Codex did not say which")
    expect(page.locator("#no-exceptions")).to_have_count(0)


def test_a_plan_whose_terminal_closed_can_be_handed_on(page, server, project, live_agent):
    taker = server.agent(f"taker-{project}", project=project)
    chat = Conversation(live_agent, "one", client="codex")
    plan_id = chat.submit()
    page.goto(f"/plans/{plan_id}/")
    chat.report("end")
    expect(page.locator("#unattended")).to_be_visible()

    page.reload()
    expect(page.locator("#continue code").first).to_contain_text(f"codex 'Continue Tidepool plan {plan_id}")
    page.get_by_label("Or hand it to another agent").select_option(taker.name)
    page.get_by_role("button", name="Hand over").dblclick()
    expect(page.locator(".crumbs")).to_contain_text(taker.name)
    expect(page.get_by_text(f"handed the plan to {taker.name}")).to_have_count(1)

    Conversation(taker, "clone", root="/work/clone").call("plan_status", plan_id=plan_id).ok()
    expect(page.locator("#unattended")).to_have_count(0)
    expect(page.locator("#details")).to_contain_text("/work/clone")
