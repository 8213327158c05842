"""Who needs me: questions, terminals, and what is only mine to view."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.delivering import Work, edit
from tests.todos.test_lists import item, write
from workplans.audit.chains import Verification
from workplans.models import Plan, Question, Session

HTMX = {"HX-Request": "true"}


def arrive(agent, session, **place):
    agent.post("hook", {"event": "start", "session": session, "client": "codex", "root": "/work/app", **place}).ok()


def ask(agent, question="Which store?", session="one", **more):
    return agent.call("plan_ask", question=question, session=session, **more)["questions"][-1]["id"]


def answers(agent):
    return [each["answer"] for each in agent.call("plan_status", session="one")["questions"]]


def test_an_option_and_typed_text_are_one_answer_however_often_it_is_sent(agent, browser):
    number = ask(agent, options=["Redis", "Two\nlines"])
    assert "<title>(1) Inbox" in browser.get("/").text
    for _ in range(2):
        sent = browser.post(f"/questions/{number}/answer/", {"option": 1, "answer": "For now"}, headers=HTMX)
        assert sent["Tidepool-Outcome"] == "sent"
    assert answers(agent) == ["Two\nlines\nFor now"]
    assert "Which store?" not in browser.get("/").text
    assert "Which store?" in browser.get("/inbox/plans/", headers={"Tidepool-Keep": f"{number},x"}).text


@pytest.mark.parametrize("form", [{}, {"answer": " \r\n"}, {"option": "7"}, {"option": "-1"}])
def test_an_empty_answer_is_refused(agent, browser, form):
    assert browser.post(f"/questions/{ask(agent, options=['Redis'])}/answer/", form).status_code == 400
    assert answers(agent) == [None]


def test_a_second_reviewer_is_told_who_answered_and_keeps_their_text(agent, admin, browser):
    number = ask(agent)
    admin.post(f"questions/{number}/answer", {"text": "Redis"}).ok()
    late = browser.post(f"/questions/{number}/answer/", {"answer": "My words"})
    assert (late.status_code, "root has answered" in late.text, "My words" in late.text) == (409, True, True)
    browser.post(f"/questions/{number}/dismiss/")
    assert answers(agent) == ["Redis"]


def test_the_agent_is_told_of_a_dismissal(agent, reviewer):
    reviewer.post(f"questions/{ask(agent)}/dismiss", {}).ok()
    assert answers(agent) == [Question.DISMISSED]


def test_a_terminals_wait_has_a_form_only_if_the_browser_can_answer(agent, browser):
    number = ask(agent, options=["Yes"])
    Question.objects.update(kind="permission", dialog="d", answerable=False)
    page = browser.get("/").text
    assert "Asked for permission in its terminal" in page
    assert "/answer/" not in page
    assert browser.post(f"/questions/{number}/answer/", {"option": 0}).status_code == 409
    browser.post(f"/questions/{number}/dismiss/")
    assert Question.objects.filter(answered_by="").exclude(closed_at=None).count() == 1


def test_nothing_waits_for_a_viewer(agent, viewer, browser_of, key):
    ask(agent)
    browser = browser_of(viewer)
    page = browser.get("/").text
    main = page.partition("<main")[2].partition("</main>")[0]
    assert "<title>Inbox" in page
    assert all(words in main for words in ("Waiting for a reviewer", "Add rate limiting", "Which store?"))
    assert [words for words in ("Waiting for you", ' waits"', '"waits', 'data-key="n"', "<form") if words in main] == []
    assert "hidden>0<" in browser.get("/inbox/count/").text
    assert browser.get("/inbox/notification/questions/").json() == {"questions": []}


def test_a_plans_page_has_its_questions_prompt_and_own_todos(agent, reviewer, browser):
    key = agent.submit(session="one")
    Plan.objects.update(prompt="Limit <b>them</b>")
    reviewer.post(f"questions/{ask(agent, 'Answered?')}/answer", {"text": "Yes it is"}).ok()
    write(agent, item(1, content="Its own"), session="one").ok()
    write(agent, item(1, content="Elsewhere"), session="two").ok()
    page = browser.get(f"/plans/{key}/").text
    assert all(words in page for words in ("Yes it is", "Not yet with the agent", "Its own", "Limit &lt;b&gt;"))
    assert "Elsewhere" not in page
    ask(agent, "Still open?")
    page = browser.get(f"/plans/{key}/").text
    assert page.index("Still open?") < page.index('id="summary"') < page.index("Yes it is")
    assert "Not yet with the agent" not in page


def test_a_row_keeps_its_terminal_after_the_session_has_moved_on(agent, reviewer, browser):
    arrive(agent, "one", branch="first-branch")
    key = agent.submit(session="one")
    notice = browser.get(f"/inbox/notification/{Plan.objects.get().pk}/").json()
    assert notice["title"] == "builder (Codex, first-branch) has a plan for you"
    reviewer.decide(key, "reject").ok()
    agent.call("plan_reject", session="one").ok()
    arrive(agent, "one", root="/work/detached-tree")
    agent.submit(session="one")
    assert all(words in browser.get("/history/").text for words in ("Codex", "first-branch", "detached-tree"))


@pytest.mark.parametrize("path", ["/", "/history/", "/agents/", "/agents/builder/"])
def test_more_rows_make_no_more_queries(agent, browser, path):
    counts = []
    for sessions in ("ab", "cdef"):
        for session in sessions:
            arrive(agent, session, branch=session)
            agent.submit(session=session)
            agent.call("plan_enter", goal="Planning", session=session * 2).ok()
            ask(agent, session=session)
            write(agent, item(1), session=session).ok()
        with CaptureQueriesContext(connection) as captured:
            assert browser.get(path).status_code == 200
        counts.append(len(captured))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("path", ["/", "/history/", "/agents/builder/"])
def test_stalled_and_decided_plans_make_no_more_queries(agent, reviewer, browser, path):
    agent.call("plan_enter", goal="Quiet, but it has asked", session="asker").ok()
    ask(agent, session="asker")
    counts = []
    for sessions in ("a", "bcd"):
        for session in sessions:
            arrive(agent, session)
            reviewer.decide(agent.submit(session=session), "approve").ok()
        Plan.objects.update(active_at=timezone.now() - timedelta(hours=1))
        with CaptureQueriesContext(connection) as captured:
            page = browser.get(path).text
        counts.append(len(captured))
    assert (counts[0], page.count("Stalled")) == (counts[1], 4)


def test_a_role_that_is_taken_away_counts_at_the_next_page(browser, reviewer, key):
    assert browser.get(f"/plans/{key}/").status_code == 200
    reviewer.user.memberships.all().delete()
    assert browser.get(f"/plans/{key}/").status_code == 404


def test_a_running_plan_whose_terminal_was_closed_says_so(agent, reviewer, browser):
    arrive(agent, "one")
    key = agent.submit(session="one")
    reviewer.decide(key, "approve").ok()
    assert "No conversation" not in browser.get("/").text and "Running" in browser.get(f"/plans/{key}/").text
    agent.post("hook", {"event": "end", "session": "one"}).ok()
    assert "No conversation" in browser.get("/").text and "Running" not in browser.get(f"/plans/{key}/").text


def test_a_switch_of_branch_shows_on_every_conversation_in_that_checkout(agent, browser):
    for session in ("planner", "asker", "switcher"):
        arrive(agent, session, branch="old-branch")
    arrive(agent, "elsewhere", branch="own-branch", root="/work/tree")
    agent.submit(session="planner")
    ask(agent, session="asker")
    ask(agent, session="elsewhere")
    arrive(agent, "switcher", branch="new-branch")
    page = browser.get("/").text
    assert [page.count(name) for name in ("old-branch", "new-branch", "own-branch")] == [0, 2, 1]
    assert list(Verification().problems()) == []


def test_a_switch_of_branch_shows_while_the_conversation_only_waits(agent, browser):
    arrive(agent, "one", branch="old-branch")
    agent.submit(session="one")
    heard_at = Session.objects.get(key="one").seen_at
    arrive(agent, "one", event="wake", branch="new-branch")
    page = browser.get("/").text
    assert ("old-branch" in page, "new-branch" in page) == (False, True)
    assert Session.objects.get(key="one").seen_at == heard_at


def test_a_plan_that_no_conversation_has_keeps_the_branch_of_its_work(agent, browser):
    arrive(agent, "one", branch="old-branch")
    agent.submit(session="one")
    agent.post("hook", {"event": "end", "session": "one"}).ok()
    arrive(agent, "two", branch="new-branch")
    assert "old-branch" in browser.get("/").text


def test_the_demo_is_offered_only_until_there_is_a_history(agent, reviewer, outsider, browser, browser_of):
    assert "Try the demo" in browser.get("/").text
    reviewer.decide(agent.submit(), "cancel").ok()
    page = browser.get("/").text
    assert ("Nothing waits" in page, "connect claude" in page, "Try the demo" in page) == (True, True, False)
    assert "Try the demo" in browser_of(outsider).get("/").text


def test_markup_in_a_rows_place_or_a_graphs_step_stays_text(agent, browser):
    hostile = '"><img src=x>'
    arrive(agent, "one", client=hostile, branch=hostile, root=f"/work/{hostile}")
    steps = [{"id": number, "description": hostile, "depends_on": [1] * (number > 1)} for number in (1, 2, 3)]
    key = agent.submit({"summary": "S", "approach": "A", "steps": steps}, session="one")
    pages = [browser.get(path).text for path in ("/", "/history/", f"/plans/{key}/")]
    assert 'id="node-3"' in pages[-1]
    assert all("<img" not in page and "&quot;&gt;&lt;img" in page for page in pages)


def test_a_file_that_changed_in_two_checkouts_is_counted_as_its_changes_page_counts_it(browser, agent, reviewer):
    work = Work(agent, reviewer)
    work.change(edit("api/limits.py", added=2), edit("api/app.py"))
    work.change(edit("api/limits.py", "limit = 3", added=30), root="/work/clone", cwd="/work/clone")
    work.finish()
    [result] = browser.get("/").context["queue"].ready
    assert (result.files, result.added, result.removed) == (2, 31, 2)
    assert browser.get(f"/plans/{work.id}/changes/").context["page"].totals == {"added": 31, "removed": 2}


def test_a_stalled_row_listens_for_its_plans_next_edit(browser, agent, reviewer):
    work = Work(agent, reviewer)
    follows = f'data-follows="{work.plan.pk}"'
    Plan.objects.update(active_at=timezone.now() - timedelta(hours=1))
    assert follows in browser.get("/").text
    work.change(edit("api/limits.py"))
    assert follows not in browser.get("/").text
