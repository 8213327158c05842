"""An admin strikes a secret out of a running server, starting from the page that shows it."""

from playwright.sync_api import expect

from tests.browser.tabs import signed_in
from tests.support.callers import PLAN
from tests.support.server import Server

SECRET = "Zq7madeUp9x"


def test_from_the_plans_page_to_the_databases_files(new_context, tmp_path):
    with Server(tmp_path) as server:
        agent, root = server.agent("builder"), server.person("root", admin=True)
        for round in range(3):  # the earlier lists are left in free pages, and in the log
            todo = {"id": round, "content": f"Run with DB_PASS={SECRET} {'and so on ' * 150}", "status": "completed"}
            agent.call("todo_write", todos=[todo]).ok()
        key = agent.submit({**PLAN, "summary": f"Connect with `mysql -p{SECRET}`."})
        earlier = tmp_path / "earlier.jsonl"
        earlier.write_text(server.run("audit", "export").stdout)

        page = signed_in(new_context(base_url=server.url), server, root.name).new_page()
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(f"/plans/{key}/")
        page.get_by_role("link", name="strike it out").click()
        page.locator(".evident").get_by_role("button").click()
        expect(page.locator(".strike table")).to_contain_text("mysql -p‹struck-1›")
        page.get_by_label("Why?").fill("Pasted by mistake.")
        page.get_by_role("button", name="Strike it out everywhere").click()
        expect(page.get_by_role("status")).to_contain_text("The secret is struck out.")
        expect(page.locator(".errornote")).to_have_count(0)
        page.get_by_role("link", name=f"Back to {key}").click()
        expect(page.locator("#summary")).to_contain_text("mysql -p‹struck-1›")
        expect(page.locator("#plan")).to_contain_text("struck out a secret: Pasted by mistake.")
        expect(page.locator("#evident-secret")).to_have_count(0)

        assert SECRET not in str(addresses) + str(agent.call("todo_read")["todos"])
        files = [file for file in (*server.data.rglob("*"), server.log) if file.is_file()]
        assert [file.name for file in files if SECRET.lower().encode() in file.read_bytes().lower()] == []
        verified = server.run("audit", "verify", "--against", str(earlier))
        assert verified.returncode == 0, verified.stdout
