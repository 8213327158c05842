from playwright.sync_api import expect

from tests.browser.tabs import expect_status, press, signed_in, visit


def test_two_people_approve_and_each_sees_what_is_missing(
    server, project, live_agent, live_reviewer, page, new_context
):
    second = server.person(f"second-of-{project}", project=project)
    assert server.run("protect", "add", "api", "--approvers", "2", "--project", project).returncode == 0
    key = live_agent.submit()
    with signed_in(new_context(base_url=server.url), server, second.name) as context:
        theirs = context.new_page()
        for tab in (page, theirs):
            visit(tab, f"/plans/{key}/")
            expect(tab.locator("#approve-does")).to_have_text("Waits for others")

        press(page, "Approve")
        expect(page.get_by_role("button", name="Approve", exact=True)).to_be_disabled()
        expect(page.locator("#waiting-count")).to_be_hidden()
        expect(theirs.locator(".sign-off")).to_contain_text(f"{live_reviewer.name} said yes.")
        expect(theirs.locator("#approve-does")).to_have_text("Agent starts work")

        press(theirs, "Approve")
        expect_status(page, "executing")
        expect(page.locator(".decided-approve")).to_contain_text(f"by {live_reviewer.name} and {second.name}")
