"""Every page, in every state: accessible in light and dark, and no wider than a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser import scenes
from tests.browser.tabs import press, signed_in
from tests.support.patches import changed
from tests.support.server import Server

UNBROKEN = "x" * 300
AWKWARD = "\n\n".join(
    [
        f"# {UNBROKEN}",
        "1. Left to right\n2. دائیں سے بائیں",
        "\n".join(f"{'  ' * depth}- Deeper" for depth in range(9)),
        f"```\n{UNBROKEN}\n```",
        f"| A | B |\n|---|---|\n| {UNBROKEN} | [a](https://a.invalid/{UNBROKEN}) |",
    ]
)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    """A function that takes one tab through every page, yielding (name, tab) at each."""
    with Server(tmp_path_factory.mktemp("site"), workers=1) as server:
        page = browser.new_context(base_url=server.url).new_page()
        stills = _before_anyone(page, server)
        admin = server.person("ana", admin=True)
        signed_in(page.context, server, admin.name)
        stills |= {
            f"empty {path}": page.request.get(path).text().replace("data-live", "data-still")
            for path in ("/", "/agents/", "/history/")
        }
        plans = scenes.every_state(server.agent, admin)
        plans["unbroken"] = _unbroken(server.agent("y" * 64, project="z" * 64), admin)
        plans["awkward"] = server.agent("awkward").submit(AWKWARD)
        yield lambda: _tour(page, plans, stills)


def _before_anyone(page, server):
    link = next(word for word in server.log.read_text().split() if "/setup/" in word)
    return {"set-up": page.goto(link).text()}


def _unbroken(agent, admin):
    step = {"description": UNBROKEN, "files": [f"{'deep/' * 12}{UNBROKEN}"], "verification": UNBROKEN}
    key = agent.submit({"summary": UNBROKEN, "approach": UNBROKEN, "risks": [UNBROKEN], "steps": [step]}, UNBROKEN)
    agent.gate(UNBROKEN[:200], cwd=f"/{UNBROKEN}")
    admin.decide(key, "approve", note=UNBROKEN, comments=[{"text": UNBROKEN, "step_id": 1}]).ok()
    changed(agent, {f"tests/{UNBROKEN}.py": (f"def test_{UNBROKEN}():\n", f"{UNBROKEN}\u202e\n")})
    admin.post(f"plans/{key}/comments", {"text": UNBROKEN, "path": f"tests/{UNBROKEN}.py", "line": 1}).ok()
    agent.call("plan_modify", step_id=1, reason=UNBROKEN, new_description=f"{UNBROKEN}y").ok()
    agent.call("todo_write", todos=scenes.todos(0, UNBROKEN)).ok()
    agent.post("hook", {"event": "start", "session": "s", "client": "c" * 32, "branch": UNBROKEN}).ok()
    agent.call("todo_write", todos=scenes.todos(0, UNBROKEN), session="s").ok()
    agent.call("plan_ask", question=UNBROKEN, options=[UNBROKEN], session="s").ok()
    return key


def _tour(page, plans, stills):
    paths = [
        "/",
        "/agents/",
        "/agents/shop/",
        f"/agents/{'y' * 64}/",
        "/add-agent/",
        "/history/",
        "/history/?file=.py",
        "/account/",
        "/login/",
        "/nowhere/",
    ]
    paths += [f"/plans/{key}/" for key in plans.values()] + [f"/plans/{plans['markdown']}/?view=source"]
    paths += [f"/plans/{plans[name]}/changes/" for name in ("delivered", "unbroken", "executing", "revised")]
    paths += [f"/plans/{plans[name]}/edit/" for name in ("markdown", "revised", "unbroken", "awkward")]
    for path in paths:
        page.goto(path)
        yield path, page
    page.goto(f"/plans/{plans['delivered']}/changes/?step=1")
    page.locator(".added .gutter").first.click()
    page.keyboard.press("Tab")
    page.keyboard.press("s")
    yield "a draft on a line", page
    page.keyboard.press("s")
    page.goto(f"/plans/{plans['revised']}/")
    press(page, "Comment on step 1")
    yield "a draft", page
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    yield "the shortcuts", page
    page.goto(f"/plans/{plans['revised']}/edit/?base=1")
    page.get_by_label("Strike step 2").check()
    page.locator("#preview del").first.wait_for()
    yield "an edit", page
    page.get_by_label("Strike step 2").uncheck()
    # Pages that the server shows only while it is new, replayed.
    for name, html in stills.items():
        page.route("**/still/", lambda route, _, html=html: route.fulfill(body=html, content_type="text/html"))
        page.goto("/still/")
        yield name, page
        page.unroute_all()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(site, scheme):
    axe, found = Axe(), []
    for name, page in site():
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(color_scheme=scheme)
        found += [
            (name, violation["id"], violation["nodes"][0]["html"][:200], violation["nodes"][0]["failureSummary"])
            for violation in axe.run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
    assert found == []


def test_nothing_overflows_a_phone(site):
    widths = {}
    for name, page in site():
        page.set_viewport_size({"width": 360, "height": 740})
        widths[name] = page.evaluate("document.documentElement.scrollWidth")
        for button in page.locator("#decision button:visible").all():
            box = button.bounding_box()
            assert 0 <= box["x"] <= 360 - box["width"] and box["y"] + box["height"] <= 740, name
    assert {name: width for name, width in widths.items() if width > 360} == {}
