import pytest
from playwright.sync_api import expect

from tests.browser.tabs import expect_status, press, select, signed_in, visit
from tests.support.callers import PLAN
from tests.support.server import Server

MARKDOWN = "# Limits\n\nRead the cache first.\n\nThen fill the cache with `warm()` calls.\n\n- One\n- Two\n"


def comments(agent, **arguments):
    received = agent.call("plan_status", **arguments)["plan"]["comments"]
    return sorted((comment["text"], comment["step_id"], comment["quote"]) for comment in received)


def draft_on_step(page, number, text):
    press(page, f"Comment on step {number}")
    page.keyboard.type(text)


def test_saved_and_unsent_comments_all_reach_the_agent(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    draft_on_step(page, 1, "Saved")
    press(page, "Save comment")
    expect(page.locator("#step-1 .comment")).to_contain_text("Not yet with the agent")
    select(page.locator("#step-2"), "Wire it")
    press(page, "Comment on this")
    page.keyboard.type("Unsent")
    page.get_by_label("Comment on the whole plan").fill("Whole")
    expect(page.get_by_text("2 unsent comments will go")).to_be_visible()
    press(page, "Approve")
    expect_status(page, "executing")

    assert comments(live_agent) == [("Saved", 1, ""), ("Unsent", 2, "Wire it"), ("Whole", None, "")]
    expect(page.locator(".comment", has_text="Delivered to the agent")).to_have_count(3)
    page.reload()
    expect(page.locator(".composer")).to_have_count(1)
    expect(page.get_by_label("Comment on the whole plan")).to_have_value("")


def test_a_decision_waits_for_a_comment_that_is_on_its_way(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    held = []
    page.route("**/comments/*", lambda route: held.append(route))
    draft_on_step(page, 1, "Once")
    press(page, "Save comment")
    press(page, "Approve")
    assert live_agent.call("plan_status")["plan"]["status"] == "awaiting_approval"
    held[0].continue_()
    expect_status(page, "executing")
    assert comments(live_agent) == [("Once", 1, "")]


def test_a_comment_stands_after_the_very_passage_that_was_selected(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(MARKDOWN)}/")
    select(page.locator(".markdown"), "the cache", occurrence=1)
    page.keyboard.type("cWhich one?")
    page.reload()
    beside = page.locator(".markdown > p:has-text('Then fill') + .thread")
    expect(beside.get_by_role("textbox")).to_have_value("Which one?")
    press(page, "Save comment")
    expect(beside.locator(".comment")).to_contain_text("Which one?")
    assert comments(live_agent) == [("Which one?", None, "the cache")]
    expect(beside).to_contain_text("Delivered to the agent")
    expect(page.locator(".comment")).to_have_count(1)
    assert page.evaluate("[...CSS.highlights.get('commented')].map(String)") == ["the cache"]


def test_a_selection_may_span_blocks(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(MARKDOWN)}/")
    page.locator(".markdown").evaluate(
        "root => getSelection().setBaseAndExtent(root.children[2].firstChild, 5, root.querySelector('li'), 1)"
    )
    page.keyboard.type("cBoth")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".markdown li .comment")).to_be_visible()
    assert comments(live_agent) == [("Both", None, "fill the cache with warm() calls.\nOne")]


def test_a_draft_sent_in_one_tab_is_not_sent_again_by_another(page, live_agent):
    path = f"/plans/{live_agent.submit()}/"
    other = page.context.new_page()
    visit(page, path)
    visit(other, path)
    draft_on_step(page, 1, "Once")
    expect(other.locator("#step-1 textarea")).to_have_value("Once")
    press(page, "Save comment")
    expect(other.locator("#step-1 textarea")).to_have_count(0)
    press(other, "Approve")
    expect_status(other, "executing")
    assert comments(live_agent) == [("Once", 1, "")]


def test_drafts_outlive_the_agent_and_the_server(new_context, tmp_path):
    with Server(tmp_path, workers=1) as server:
        agent, reviewer = server.agent("builder"), server.person("ana")
        page = signed_in(new_context(base_url=server.url), server, reviewer.name).new_page()
        key = agent.submit(session="first")
        visit(page, f"/plans/{key}/")
        draft_on_step(page, 2, "Use the cache")
        page.get_by_label("Note").fill("Nearly")

        server.kill()
        expect(page.get_by_text("You are offline")).to_be_visible()
        press(page, "Request changes")
        expect(page.get_by_role("alert")).to_contain_text("What you typed is kept")
        server.start()
        reviewer.post(f"plans/{key}/comments", {"text": "Meanwhile"}).ok()
        expect(page.get_by_text("Meanwhile")).to_be_visible()
        expect(page.get_by_text("You are offline")).to_be_hidden()

        page.reload()
        expect(page.locator("#step-2 textarea")).to_have_value("Use the cache")
        press(page, "Request changes")
        expect_status(page, "planning")
        assert ("Use the cache", 2, "") in comments(agent, session="second", plan_id=key)
        assert agent.call("plan_status", session="second")["plan"]["decision"]["note"] == "Nearly"


def test_a_revised_plan_shows_its_changes_first_with_comments_beside_their_steps(page, live_agent):
    key = live_agent.submit()
    visit(page, f"/plans/{key}/")
    draft_on_step(page, 1, "Say which kind")
    draft_on_step(page, 2, "Not needed")
    press(page, "Request changes")
    expect_status(page, "planning")
    steps = [{"description": "Document it", "files": ["docs/"]}, {"description": "Add the token bucket"}]
    assert live_agent.submit({**PLAN, "steps": steps}, goal="Limit clients") == key

    page.goto(f"/plans/{key}/")
    expect(page.locator(".reading > section:visible").first).to_contain_text("Changes since revision 1")
    change = page.locator(".differences > li", has_text="Say which kind")
    expect(change.locator(".prose ins")).to_have_text("token ")
    expect(page.locator(".step", has_text="Say which kind")).to_contain_text("Add the token bucket")
    expect(page.locator("#conversation .comment")).to_contain_text("step 2 of revision 1, since removed")


def test_a_draft_is_not_moved_to_another_step_by_a_new_revision(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    draft_on_step(page, 1, "About the bucket")
    live_agent.submit({**PLAN, "steps": [{"description": "Something else"}]})
    page.get_by_role("link", name="Read revision 2").click()
    expect(page.locator("#conversation .composer", has_text="On step 1 of revision 1")).to_be_visible()
    press(page, "Approve")
    expect_status(page, "executing")
    [comment] = live_agent.call("plan_status")["plan"]["comments"]
    assert (comment["step_id"], comment["revision"]) == (None, 1) and "Add the bucket" in comment["where"]


def test_a_new_comment_box_is_not_under_the_decision_bar(page, live_agent):
    page.set_viewport_size({"width": 360, "height": 640})
    visit(page, f"/plans/{live_agent.submit()}/")
    page.locator("#step-2").evaluate("step => step.scrollIntoView({block: 'end'})")
    press(page, "Comment on step 2")
    page.keyboard.type("Why?")
    save, bar = page.get_by_role("button", name="Save comment").bounding_box(), page.locator("#decision").bounding_box()
    assert save["y"] + save["height"] <= bar["y"]


def save(page, text):
    page.keyboard.type(f"c{text}")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment[id]", has_text=text)).to_be_visible()


def test_a_selection_across_two_steps_keeps_both(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    page.evaluate(
        """() => {
          const [from, to] = [2, 3].map((step) => document.querySelector(`#step-${step} .prose`).firstChild);
          getSelection().setBaseAndExtent(from, 0, to, 8);
        }"""
    )
    save(page, "Merge these")
    assert comments(live_agent) == [("Merge these", 2, "Wire it in\napi/app.py\nDocument")]
    assert page.evaluate("CSS.highlights.get('commented').size") == 1


@pytest.mark.parametrize(
    ("revised", "beside"),
    [
        (MARKDOWN.replace("Read", "Drop the cache at night.\n\nRead"), "Then fill"),
        (MARKDOWN.replace("Read the cache first.\n\n", ""), "Then fill"),
        (MARKDOWN.replace("Then fill the cache with `warm()` calls.", "Stop."), None),
        (MARKDOWN.replace("Then fill the cache with `warm()` calls.", "Drop the cache at night."), None),
    ],
)
def test_a_repeated_quote_stays_on_its_own_occurrence_or_on_none(page, live_agent, revised, beside):
    visit(page, f"/plans/{live_agent.submit(MARKDOWN)}/")
    select(page.locator(".markdown"), "the cache", occurrence=1)
    save(page, "Which one?")
    live_agent.submit(revised)
    page.get_by_role("link", name="Read revision 2").click()
    home = f".markdown p:has-text('{beside}') + .thread" if beside else "#conversation"
    expect(page.locator(f"{home} .comment")).to_contain_text("revision 1")


def test_a_draft_on_a_passage_is_not_moved_by_a_new_revision(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(MARKDOWN)}/")
    select(page.locator(".markdown"), "the cache", occurrence=1)
    page.keyboard.type("cWhich one?")
    live_agent.submit(MARKDOWN.replace("Read", "Drop the cache at night.\n\nRead"))
    page.get_by_role("link", name="Read revision 2").click()
    expect(page.locator("#conversation .composer", has_text="On a passage of revision 1")).to_be_visible()


def test_text_in_the_changes_can_be_commented_on(page, live_agent):
    key = live_agent.submit(MARKDOWN)
    live_agent.submit(MARKDOWN.replace("Then fill", "Then empty"))
    visit(page, f"/plans/{key}/")
    select(page.locator(".changes .line.changed"), "the cache")
    save(page, "All of it?")
    expect(page.locator(".changes .line.changed + .thread .comment")).to_be_visible()
    select(page.locator(".changes del"), "fill")
    save(page, "Keep this")
    new, old = live_agent.call("plan_status")["plan"]["comments"]
    assert (new["quote"], new["revision"], old["quote"], old["revision"]) == ("the cache", 2, "fill", 1)
    assert "line 5" in new["where"] and "line 5" in old["where"]
    page.reload()
    expect(page.locator(".markdown p:has-text('Then empty') + .thread")).to_contain_text("All of it?")


def test_a_changed_step_can_be_commented_on_in_the_changes(page, live_agent):
    key = live_agent.submit()
    live_agent.submit({**PLAN, "steps": [{"description": "Add the leaky bucket", "files": ["api/limits.py"]}]})
    visit(page, f"/plans/{key}/")
    select(page.locator(".changes"), "leaky")
    save(page, "Why?")
    assert comments(live_agent) == [("Why?", 1, "leaky")]


def test_a_double_save_makes_one_comment_which_can_be_edited_and_deleted(page, live_agent):
    visit(page, f"/plans/{live_agent.submit(MARKDOWN)}/")
    page.get_by_label("Comment on the whole plan").fill("Frist")
    page.get_by_role("button", name="Add comment").dblclick()
    page.get_by_text("Edit or delete").click()
    page.get_by_label("Your comment, edited").fill("First")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment .saved")).to_have_text("First")
    select(page.locator(".markdown"), "the cache")
    save(page, "Second")
    page.locator(".markdown").get_by_text("Edit or delete").click()
    press(page, "Delete")
    expect(page.locator(".comment")).to_have_count(1)
    assert comments(live_agent) == [("First", None, "")]
    expect(page.get_by_text("Edit or delete")).to_have_count(0)


def test_an_edit_that_delivery_overtakes_is_kept(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    draft_on_step(page, 2, "Use Redis")
    press(page, "Save comment")
    page.get_by_text("Edit or delete").click()
    page.get_by_label("Your comment, edited").fill("Use Valkey")
    assert comments(live_agent) == [("Use Redis", 2, "")]
    expect(page.get_by_text("The agent already has this comment")).to_be_visible()
    press(page, "Add as a new comment")
    expect(page.locator("#step-2 .comment")).to_have_count(2)
    assert comments(live_agent) == [("Use Redis", 2, ""), ("Use Valkey", 2, "")]


def test_asking_decides_nothing_and_the_reply_appears(page, live_agent):
    visit(page, f"/plans/{live_agent.submit()}/")
    page.get_by_label("Comment on the whole plan").fill("Why a bucket?")
    press(page, "Ask")
    expect(page.locator(".comment")).to_contain_text("Not yet with the agent")
    plan = live_agent.call("plan_status", peek=True)["plan"]
    assert (plan["status"], plan["comments"][0]["ask"]) == ("awaiting_approval", True)
    page.reload()
    expect(page.locator(".comment")).not_to_contain_text("Delivered")
    live_agent.call("plan_reply", comment_id=plan["comments"][0]["id"], text="It allows bursts.").ok()
    expect(page.locator(".comment .reply")).to_contain_text("It allows bursts.")


def test_a_comments_buttons_are_clear_of_the_decision_bar_on_a_phone(page, live_agent, live_reviewer):
    key = live_agent.submit()
    live_reviewer.decide(key, "request_changes", note="Less.").ok()
    live_agent.call("plan_exit", markdown="# Less\n\n" + "Words.\n\n" * 30 + "1. One\n2. Two\n").ok()
    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, f"/plans/{key}/")
    page.get_by_role("button", name="Comment on step 2").dispatch_event("click")
    page.keyboard.type("Why?")
    expect(page.locator("#unsent")).to_contain_text("1 unsent comment")
    save = page.locator("#step-2").get_by_role("button", name="Save comment").bounding_box()
    assert 0 < save["y"] < save["y"] + save["height"] <= page.locator("#decision").bounding_box()["y"]
