from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.browser.scenes import small_plan
from tests.support.callers import PLAN
from tests.support.cast import new_agent
from workplans.models import Comment, Plan
from workplans.plans import decisions
from workplans.plans.places import Passages
from workplans.support.errors import Unavailable
from workplans.web.plan import document

HTMX = {"HX-Request": "true"}
APPROVAL = {"decision": "approve", "revision": 1}


def box(text, step_id="", quote="", revision=1):
    fields = {"text": text, "step_id": step_id, "quote": quote, "occurrence": "", "revision": revision}
    return {f"comment_{name}": value for name, value in fields.items()}


@pytest.mark.parametrize(
    ("who", "reads", "writes"), [("reviewer", 200, 302), ("viewer", 200, 403), ("outsider", 404, 404)]
)
def test_who_may_read_and_who_may_act(request, browser_of, agent, key, who, reads, writes):
    browser = browser_of(request.getfixturevalue(who))
    for path in (f"/plans/{key}/", f"/plans/{key}/report.md", "/agents/builder/", f"/plans/{key}/todos/"):
        assert browser.get(path).status_code == reads, path
    for path in ("/", "/inbox/plans/", "/agents/", "/history/"):
        assert (key in browser.get(path).text) == (reads == 200), path
    assert ('value="approve"' in browser.get(f"/plans/{key}/").text) == (writes == 302)
    assert browser.post(f"/plans/{key}/comments/", box("Why?")).status_code == writes
    assert browser.post("/agents/builder/todos/", {"content": "Tidy up"}).status_code == writes
    assert browser.post(f"/plans/{key}/decision/", APPROVAL).status_code == writes
    assert Comment.objects.count() == len(agent.call("todo_read")["todos"]) == (writes == 302)
    assert Plan.objects.get().status == ("executing" if writes == 302 else "awaiting_approval")


def test_nobody_is_sent_to_sign_in_and_back_to_a_page(client, key):
    assert client.get(f"/plans/{key}/").url == f"/login/?next=/plans/{key}/"
    assert client.post(f"/plans/{key}/decision/", APPROVAL).url == f"/login/?next=/plans/{key}/"
    assert client.get(f"/plans/{key}/", headers=HTMX).status_code == 401
    assert Plan.objects.get().status == "awaiting_approval"


def test_a_refused_decision_is_explained_and_keeps_what_was_typed(browser, agent, key):
    agent.submit({**PLAN, "summary": "Something else."})
    response = browser.post(f"/plans/{key}/decision/?seen=1", {**APPROVAL, "note": "My note", **box("My comment")})
    assert response.status_code == 409
    for words in ("That was for revision 1", "My note</textarea>", "My comment</textarea>", "since revision 1"):
        assert words in response.text
    assert not Comment.objects.exists()


def test_adding_a_comment_without_javascript_keeps_the_note(browser, key):
    response = browser.post(f"/plans/{key}/comments/", {"note": "My note", **box("Why?")})
    assert "My note</textarea>" in response.text and Comment.objects.get().text == "Why?"


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"decision": "approve"},
        {"decision": "approve", "revision": "one"},
        {"decision": "approve:x"},
        {"decision": f"approve:{10**30}"},
        {**APPROVAL, **box("Why?", step_id=99)},
        {**APPROVAL, **box("Why?", revision=7)},
    ],
)
def test_a_bad_decision_changes_nothing(browser, key, form):
    assert browser.post(f"/plans/{key}/decision/", form).status_code == 400
    assert Plan.objects.get().status == "awaiting_approval" and not Comment.objects.exists()


@pytest.mark.parametrize("query", ["since=9", "since=-1", "since=²", "seen=99", f"since={10**30}", "asked=x&view=%00"])
@pytest.mark.parametrize("headers", [{}, HTMX])
def test_nonsense_in_the_address_is_ignored(browser, key, query, headers):
    assert browser.get(f"/plans/{key}/?{query}", headers=headers).status_code == 200


def test_an_earlier_revision_is_shown_as_written_and_cannot_be_approved(browser, agent, key):
    agent.submit(small_plan("Something else.", ("Start again", "new.py")), "Another goal")
    page = browser.get(f"/plans/{key}/?revision=1").text
    assert "Add the bucket" in page and "Start again" not in page and 'value="approve"' not in page
    assert browser.get(f"/plans/{key}/?revision=3").status_code == 404


def test_changes_start_from_the_revision_that_this_person_last_answered(
    browser, browser_of, agent, key, reviewer, admin
):
    reviewer.decide(key, "request_changes").ok()
    for summary in ("Second.", "Third."):
        agent.submit({**PLAN, "summary": summary})
    assert "Changes since revision 1" in browser.get(f"/plans/{key}/").text
    assert "Changes since revision 2" in browser_of(admin).get(f"/plans/{key}/").text


def test_a_comment_on_a_passage_stands_beside_its_line_in_the_changes(browser, agent, reviewer):
    key = agent.submit("Use **the cache** here.\nUse **the cache** there.\nThe end.\n")
    comment = {"text": "Which one?", "quote": "Use the cache", "occurrence": 1}
    reviewer.decide(key, "request_changes", comments=[comment]).ok()
    agent.submit("Use **the cache** here.\nUse **the cache** there.\nThe very end.\n")
    page = browser.get(f"/plans/{key}/").text
    assert page.index("** there.") < page.index("Which one?") < page.index("<ins>very")


@pytest.mark.parametrize(
    ("later", "occurrence"),
    [
        ("# Zero\nRun the tests.\n{first}{second}", 2),
        ("{second}{first}", 0),
        ("{second}", 0),
        ("{first}", None),
        ("Run the tests.\nRun the tests.\n", None),
    ],
)
def test_a_repeated_line_is_told_apart_by_its_neighbours(later, occurrence):
    parts = {"first": "# Add the store\nRun the tests.\nCommit it.\n", "second": "# Clean up\nRun the tests.\nShip.\n"}
    old, new = (Passages.of_lines(text.format(**parts)) for text in ("{first}{second}", later))
    assert old.follow("the tests", 1, new) == occurrence


def test_occurrences_are_counted_with_their_punctuation():
    assert Passages.of_lines("The cache is cold.\nFill the **cache**.").find("cache.", 0) == (1, 1)


def test_a_flood_of_risks_is_all_shown_in_a_few_rows(browser, agent):
    page = browser.get(f"/plans/{agent.submit({**PLAN, 'risks': [f'Peril {n}.' for n in range(5000)]})}/").text
    assert page.count("Peril") == 5000 and page.count("<strong>Risk") == 51


def test_a_new_goal_is_not_passed_off_as_that_of_the_old_steps(browser, agent, key):
    assert "changed its goal" not in browser.get(f"/plans/{key}/").text
    agent.call("plan_enter", goal="Drop the table").ok()
    update = browser.get(f"/plans/{key}/?seen=1", headers=HTMX).text
    assert 'written for <q dir="ltr">Add rate limiting</q>' in update and "<title>Drop the table" in update
    assert browser.post(f"/plans/{key}/decision/", APPROVAL).status_code == 409
    agent.call("plan_exit", plan=PLAN).ok()
    assert browser.post(f"/plans/{key}/decision/", APPROVAL).status_code == 409
    assert "changed its goal" not in browser.get(f"/plans/{key}/").text


def test_folders_and_described_tests_are_not_shown_as_files(browser, agent):
    key = agent.submit({**PLAN, "files_to_modify": ["."], "tests_to_write": ["Refuses a/../b calls", "tests/a.py"]})
    page = browser.get(f"/plans/{key}/").text
    tree = page.partition('<ul class="tree">')[2].partition("</ul>")[0]
    assert ">docs/</code>" in tree and ">./</code>" in tree and ">a.py</code>" in tree and "calls" not in tree
    assert "Refuses a/../b calls" in page.partition("Tests to write")[2]
    assert "5 files" in browser.get("/").text and "Wide reach" in page


def test_many_overlaps_share_one_row_and_each_has_its_link(browser, agent, key):
    others = [agent.submit(session=f"session-{number}") for number in range(5)]
    page = browser.get(f"/plans/{key}/").text
    assert page.count("<strong>Overlap") == 1 and "2 more open plans" in page
    assert all(f'href="/plans/{other}/"><bdi dir="ltr">' in page for other in others)


def test_a_large_document_is_rendered_once(browser, agent):
    key = agent.submit("# Large\n\n" + "Some *words* here.\n\n" * 3000)
    document._render_cached.cache_clear()
    for _ in range(2):
        assert browser.get(f"/plans/{key}/").text.count("<em>words</em>") == 3000
    assert document._render_cached.cache_info()[:2] == (1, 1)


def test_a_refusal_made_with_no_plan_is_on_the_agents_page(browser, browser_of, admin):
    strict = new_agent("careful", strict=True)
    assert not strict.gate("write_file", path="early.py")["allow"]
    assert not strict.gate("mcp__docs__look_up")["allow"]
    page = browser.get("/agents/careful/").text
    assert page.index("mcp__docs__look_up") < page.index("early.py") and ">Allow</button>" not in page
    assert 'action="/agents/careful/allow/"' in browser_of(admin).get("/agents/careful/").text
    marked = browser_of(admin).post("/agents/careful/allow/", {"pattern": "mcp__docs__look_up"}, follow=True)
    assert "is now allowed" in marked.text and strict.gate("mcp__docs__look_up")["allow"]


def test_the_page_says_whether_writes_are_gated(browser, agent):
    key = agent.call("plan_enter", goal="Add rate limiting")["plan"]["id"]
    assert "its writes are not gated" in browser.get(f"/plans/{key}/").text
    agent.submit()
    assert "its writes are not gated" in browser.get(f"/plans/{key}/").text
    agent.gate("read_file", path="a.py")
    page = browser.get(f"/plans/{key}/").text
    assert "enforced" in page and "advisory" not in page.lower()


def test_a_relayed_decision_says_so_and_quotes_the_words(browser):
    agent = new_agent("chatty", relay=True)
    key = agent.submit()
    agent.call("plan_approve", revision=1, user_said="Go for it").ok()
    for path in (f"/plans/{key}/", f"/plans/{key}/report.md"):
        assert all(words in browser.get(path).text for words in ("relayed by the agent", "Go for it"))


def test_a_claim_that_the_hook_contradicts_is_shown_with_no_secret(browser, agent, key, reviewer):
    reviewer.decide(key, "approve").ok()
    agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": False}).ok()
    agent.call("plan_step_complete", step_id=1, verification_result="All passed with MY_TOKEN=hunter2").ok()
    page = browser.get(f"/plans/{key}/").text
    assert "Failed check" in page and "All passed" in page and "hunter2" not in page


def test_only_an_admin_allows_a_refused_tool(browser, browser_of, admin, agent, key):
    assert not agent.gate("mcp__docs__look_up")["allow"]
    assert ">Allow</button>" not in browser.get(f"/plans/{key}/").text
    assert browser.post(f"/plans/{key}/allow/", {"pattern": "mcp__docs__look_up"}).status_code == 403
    assert ">Allow</button>" in browser_of(admin).get(f"/plans/{key}/").text
    page = browser_of(admin).post(f"/plans/{key}/allow/", {"pattern": "mcp__docs__look_up"}, follow=True)
    assert "is now allowed" in page.text and agent.gate("mcp__docs__look_up")["allow"]


def test_a_quiet_plan_is_marked_as_stalled(browser, key, reviewer):
    reviewer.decide(key, "approve").ok()
    assert "Stalled" not in browser.get("/").text
    Plan.objects.update(active_at=timezone.now() - timedelta(hours=1))
    assert (
        "Stalled" in browser.get("/").text and "Nothing has happened on this plan" in browser.get(f"/plans/{key}/").text
    )


def test_the_number_of_queries_does_not_grow_with_the_work(browser, reviewer):
    def queries_after_adding(count):
        for number in range(count):
            agent = new_agent(f"agent-{count}-{number}")
            agent.call("todo_write", todos=[{"content": "Work", "status": "pending"}]).ok()
            key = agent.submit(small_plan("More.", *[("Step", "shared.py")] * count))
            reviewer.decide(key, "approve", comments=[{"text": "Why?", "step_id": 1}] * count).ok()
            agent.call("plan_modify", step_id=1, reason="Because.", new_description="Other").ok()
        with CaptureQueriesContext(connection) as queries:
            for path in ("/", f"/plans/{key}/", "/history/", "/agents/", f"/agents/{agent.name}/"):
                assert browser.get(path).status_code == 200
        return len(queries)

    assert queries_after_adding(2) == queries_after_adding(6)


@pytest.mark.parametrize("fault", [OperationalError("database is locked"), Unavailable()])
def test_an_outage_is_a_503_that_shows_what_was_typed(browser, key, monkeypatch, fault):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr(decisions, "decide", fail)
    response = browser.post(f"/plans/{key}/decision/", {**APPROVAL, "note": "My note"})
    assert (response.status_code, response["Retry-After"]) == (503, "2") and "My note" in response.text


def test_a_form_without_its_token_is_refused_in_words(reviewer, key):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(reviewer.user)
    response = browser.post(f"/plans/{key}/decision/", APPROVAL)
    assert response.status_code == 403 and "Reload the page" in response.text


def test_other_errors_say_what_to_do(reviewer, key, monkeypatch):
    browser = Client(raise_request_exception=False)
    browser.force_login(reviewer.user)
    assert "Check the link" in browser.get("/nowhere/").text
    assert "TIDEPOOL_URL" in browser.get("/", headers={"Host": "other.example"}).text
    monkeypatch.setattr(decisions, "decide", None)
    response = browser.post(f"/plans/{key}/decision/", APPROVAL)
    assert response.status_code == 500 and "log has the details" in response.text


def test_the_page_does_not_say_what_the_agent_left_unsaid(browser, agent):
    steps = [{"description": "Write it", "files": ["brand_new.py"]}]
    key = agent.submit({"summary": "New", "approach": "Plain", "steps": steps, "files_to_create": ["listed.py"]})
    page = browser.get(f"/plans/{key}/").text
    assert ">create<" in page and ">modify<" not in page and "Complexity" not in page
