"""Django admin under the security policy, which the `new_context` fixture holds it to."""

import json

from playwright.sync_api import expect

from tests.browser.tabs import signed_in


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
