"""Django admin under the security policy, which the `new_context` fixture holds it to."""

import json
import re

from playwright.sync_api import expect

from tests.browser.tabs import press, signed_in
from tests.support.callers import Caller


def test_an_auditor_finds_an_approval_and_exports_every_page(new_context, server, project, live_agent, live_reviewer):
    step = {"description": "Change it", "files": [f"src/{project}.py"]}
    plan_id = live_agent.submit({"summary": "Summary", "approach": "The agreed way", "steps": [step]})
    live_reviewer.decide(plan_id, "approve").ok()
    for number in range(55):
        live_agent.call("todo_write", todos=[{"id": 1, "content": f"Item {number}", "status": "pending"}]).ok()
    admin = server.person(f"admin-of-{project}", admin=True)
    page = signed_in(new_context(base_url=server.url), server, admin.name).new_page()

    page.goto("/admin/")
    page.get_by_label("File name").fill(f"{project}.py")
    page.keyboard.press("Enter")
    page.get_by_role("link", name=plan_id).click()
    expect(page.get_by_role("group", name="Approvals")).to_contain_text(live_reviewer.name)
    page.get_by_role("link", name="Revision 1").click()
    expect(page.get_by_text("The agreed way", exact=True)).to_be_visible()

    page.goto(f"/admin/workplans/event/?q={live_agent.name}")
    page.locator("#action-toggle").check()
    page.get_by_role("button", name="Select all events, on every page").click()
    page.get_by_label("Action:").select_option("export_jsonl")
    with page.expect_download() as download:
        page.get_by_role("button", name="Go").click()
    events = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert [event["sequence"] for event in events] == list(range(1, 60))

    page.goto("/admin/auth/user/add/")
    page.get_by_label("Username").fill(f"viewer-of-{project}")
    page.locator("#id_memberships-0-project").select_option(label=project)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()


def test_events_show_their_detail_on_a_laptop(new_context, server, project, live_agent, live_reviewer):
    live_reviewer.decide(live_agent.submit(goal="A goal of many words " * 5), "approve", note="Fine. " * 50).ok()
    admin = server.person(f"admin-of-{project}", admin=True)
    context = new_context(base_url=server.url, viewport={"width": 1280, "height": 800})
    page = signed_in(context, server, admin.name).new_page()
    page.goto(f"/admin/workplans/event/?q={live_agent.name}")
    results = page.locator(".results")
    assert results.evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(results.locator(".field-detail").first).to_be_in_viewport(ratio=0.99)


def test_a_double_click_or_a_reload_keeps_the_token(new_context, server, project):
    admin = server.person(f"admin-of-{project}", admin=True)
    page = signed_in(new_context(base_url=server.url), server, admin.name).new_page()
    page.goto("/add-agent/")
    page.get_by_label("Name").fill(project)
    # The first of two clicks reaches the server, and its answer is thrown away.
    page.evaluate("""async () => {
      await fetch(location.href, { method: "POST", body: new FormData(document.querySelector("main form")) });
    }""")
    press(page, "Add agent")
    added = Caller(re.search(r"tpa_\w+", page.locator(".copyable code").first.inner_text())[0], url=server.url)
    added.call("todo_read").ok()

    page.get_by_role("link", name=f"Go to {project}").click()
    page.get_by_role("link", name="Token and policies").click()
    press(page, "Rotate token")
    rotated = Caller(page.locator(".token").inner_text(), url=server.url)
    page.reload()
    expect(page.locator(".token")).to_have_text(rotated.token)
    assert (added.call("todo_read").status, rotated.call("todo_read").status) == (401, 200)

    page.goto(f"/agents/{project}/")
    page.get_by_role("link", name="Token and policies").click()
    press(page, "Revoke token")
    expect(page.get_by_text("Revoked.")).to_be_visible()
    assert rotated.call("todo_read").status == 401


def test_going_back_to_a_form_does_not_bring_its_old_values_back(new_context, server, project, live_reviewer):
    admin = server.person(f"admin-of-{project}", admin=True)
    context = signed_in(new_context(base_url=server.url), server, admin.name)
    first, second = context.new_page(), context.new_page()
    first.goto(f"/admin/auth/user/?q={live_reviewer.name}")
    first.get_by_role("link", name=live_reviewer.name, exact=True).click()
    expect(first.get_by_label("Enabled")).to_be_checked()

    second.goto(first.url)
    second.get_by_label("Enabled").uncheck()
    second.locator("#id_memberships-0-role").select_option("viewer")
    press(second, "Save")
    expect(second.get_by_text("was changed successfully")).to_be_visible()

    press(first, "Save")
    expect(first.get_by_text("Not saved, because something changed")).to_be_visible()
    first.go_back()
    expect(first.get_by_label("Enabled")).not_to_be_checked()
    expect(first.locator("#id_memberships-0-role")).to_have_value("viewer")
