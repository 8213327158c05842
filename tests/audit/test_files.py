"""Who allowed this file to change?"""

import re
from unittest import mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.support.callers import PLAN
from tests.support.cast import new_person
from tests.support.conversations import Conversation
from tests.support.operating import OPERATOR, tidepool
from workplans.audit import files
from workplans.events.log import record
from workplans.models import Agent, Decision, Deviation, Event, Membership, Plan, PlanFile, PlanRevision, Project
from workplans.plans import search
from workplans.storage import leftovers
from workplans.striking import strike
from workplans.support import database

NOBODY = []
UNSEEN = ""


@pytest.fixture
def bo(db):
    return new_person("bo")


@pytest.fixture
def running(agent, reviewer):
    key = agent.submit(root="/work/app")
    reviewer.decide(key, "approve").ok()
    return key


def naming(*paths):
    return {**PLAN, "steps": [{"description": "Do it", "files": list(paths)}]}


def ask(agent, step, *paths):
    answer = agent.call("plan_modify", step_id=step, reason="Needed", new_description="Anew", new_files=paths).ok()
    return answer["plan"]["modifications"][-1]["id"]


def settle(person, modification, decision):
    person.post(f"deviations/{modification}/decision", {"decision": decision}).ok()


def change(agent, *paths, **more):
    reported = [{"path": path, "status": "modified", **more} for path in paths]
    agent.post("hook", {"event": "changed", "files": reported, "cwd": "/work/app", "root": "/work/app"}).ok()


def rows(typed):
    found = list(files.in_every_plan(typed))
    assert all(each.rows for each in found), "the index and the rule disagree"
    return [row for each in found for row in each.rows]


def told(typed):
    return [(row.how, [name for name, _ in row.allowed_by], row.change) for row in rows(typed)]


def test_a_planned_file_was_allowed_with_the_plan(running, agent, bo):
    settle(bo, ask(agent, 1, "api/limits.py", "api/new.py"), "approve")
    change(agent, "api/limits.py")
    assert told("api/limits.py") == [("In the approved plan", ["ana"], "Changed")]
    assert rows("api/limits.py")[0].approvals == [Event.objects.get(action="plan.approved")]


def test_a_change_that_replaces_a_file_has_its_own_approver(running, agent, bo):
    settle(bo, ask(agent, 1, "api/new.py"), "approve")
    change(agent, "api/limits.py")
    assert told("api/new.py") == [("Added by a change to step 1", ["bo"], UNSEEN)]
    assert told("api/limits.py") == [
        ("In the approved plan", ["ana"], UNSEEN),
        ("Taken out by a change to step 1, which bo approved", NOBODY, "Changed"),
    ]
    assert rows("api/limits.py")[0].until == Event.objects.get(action="modification.approved").at


def test_a_write_stays_allowed_when_a_later_change_takes_the_file_out(running, agent, bo):
    change(agent, "api/limits.py")
    settle(bo, ask(agent, 1, "api/new.py"), "approve")
    assert [(who, seen) for _, who, seen in told("api/limits.py")] == [(["ana"], "Changed"), (NOBODY, UNSEEN)]


def test_nobody_allowed_what_a_change_only_asked_for(running, agent, reviewer, bo):
    ask(agent, 1, "first.py")
    assert told("first.py") == [("Asked for in a change to step 1, which waits for approval", NOBODY, UNSEEN)]
    settle(bo, ask(agent, 1, "second.py"), "reject")
    change(agent, "second.py")
    rejected = ("Asked for in a change to step 1, which bo rejected", NOBODY, "Changed")
    assert told("first.py") == [("Asked for in a change to step 1, which was withdrawn undecided", NOBODY, UNSEEN)]
    assert told("second.py") == [rejected]
    settle(reviewer, ask(agent, 2, "second.py"), "approve")
    assert told("second.py") == [rejected, ("Added by a change to step 2", ["ana"], UNSEEN)]


def test_a_later_approval_does_not_cover_an_earlier_write(running, agent, bo):
    agent.gate("write_file", path="stray.py")
    assert told("stray.py") == [("Never planned", NOBODY, "The agent asked to write it")]
    change(agent, "stray.py")
    assert told("stray.py") == [("Never planned", NOBODY, "Changed")]
    settle(bo, ask(agent, 1, "stray.py"), "approve")
    assert told("stray.py") == [
        ("Not yet in an approved plan or change", NOBODY, "Changed"),
        ("Added by a change to step 1", ["bo"], UNSEEN),
    ]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("docs/", "under the folder docs/"),
        ("/work/app/docs", "under the folder docs/"),
        ("docs/**/*.md", "by the pattern docs/**/*.md"),
        ("*.{md,txt}", "by the pattern *.{md,txt}"),
        (".", "as part of the whole project"),
    ],
)
def test_a_file_under_a_folder_or_a_pattern(name, how, agent, reviewer):
    reviewer.decide(agent.submit(naming(name), root="/work/app"), "approve").ok()
    for typed in ("docs/api/guide.md", "DOCS/api/guide.MD", "/work/app/docs/api/guide.md"):
        assert told(typed) == [(f"In the approved plan, {how}", ["ana"], UNSEEN)]
    assert told("/etc/docs/guide.md") == []
    assert bool(told("src/app.py")) == (name == ".")
    change(agent, "docs/api/guide.md")
    assert told("guide.md") == [(f"In the approved plan, {how}", ["ana"], "Changed")]


@pytest.mark.parametrize("watched", [True, False])
def test_a_folder_of_an_ended_plan_counts_only_if_a_change_could_have_gone_unseen(watched, running, agent):
    Plan.objects.update(checkout_watched=watched)
    agent.call("plan_complete", summary="Done.").ok()
    assert bool(told("docs/guide.md")) != watched


def test_a_reviewers_edit_adds_one_file_and_strikes_another(agent, reviewer, bo):
    key = agent.submit(naming("docs/", "docs/private.md"))
    bo.post(f"plans/{key}/revisions", {"revision": 1, "plan": naming("docs/", "added.py")}).ok()
    reviewer.decide(key, "approve", revision=2).ok()
    change(agent, "docs/private.md")
    assert told("added.py") == [("In the approved plan, added by bo’s edit", ["ana"], UNSEEN)]
    assert told("private.md") == [("Taken out of the plan by bo’s edit", NOBODY, "Changed")]


@pytest.mark.parametrize(
    ("decision", "how"),
    [
        (None, "waits for approval"),
        ("reject", "ana rejected"),
        ("request_changes", "ana sent back for changes"),
        ("cancel", "ana cancelled before any approval"),
    ],
)
def test_nobody_allowed_the_files_of_a_plan_that_was_not_approved(decision, how, agent, reviewer):
    key = agent.submit()
    if decision:
        reviewer.decide(key, decision, note="No.").ok()
    assert told("limits.py") == [(f"In the plan, which {how}", NOBODY, UNSEEN)]


def test_a_file_of_an_earlier_revision_was_not_approved(agent, reviewer):
    key = agent.submit()
    agent.call("plan_exit", plan=naming("other.py")).ok()
    reviewer.decide(key, "approve", revision=2).ok()
    assert told("limits.py") == [("Only in an earlier revision, which was not approved", NOBODY, UNSEEN)]


def test_a_plan_that_lists_no_files_allowed_none(agent, reviewer):
    reviewer.decide(agent.submit("# Tidy up\n\nMake it nicer."), "approve").ok()
    change(agent, "a.py")
    assert told("a.py") == [("Not named: the approved plan lists no files", NOBODY, "Changed")]


def test_a_row_names_all_who_had_to_approve(agent, reviewer, bo, admin, client):
    assert tidepool("protect", "add", "api/**", "--approvers", 2).exit_code == 0
    key = agent.submit()
    admin.decide(key, "approve").ok()
    agent.call("plan_exit", plan=naming("api/limits.py")).ok()
    reviewer.decide(key, "approve", revision=2).ok()
    assert told("limits.py") == [("In the plan, which waits for approval", NOBODY, UNSEEN)]
    bo.decide(key, "approve", revision=2).ok()
    modification = ask(agent, 1, "api/limits.py", "api/new.py")
    settle(bo, modification, "approve")
    assert told("new.py")[0][1] == NOBODY
    settle(admin, modification, "approve")
    assert (told("limits.py")[0][1], told("new.py")[0][1]) == (["ana", "bo"], ["bo", "root"])
    client.force_login(admin.user)
    approvals = client.get(f"/admin/workplans/plan/{Plan.objects.get().pk}/change/").context["approvals"]
    assert [each["event"].actor for each in approvals if each["intact"]] == ["ana", "bo", "bo", "root"]


def test_a_relayed_approval_names_no_person(agent):
    Agent.objects.update(relay=True)
    agent.submit()
    agent.call("plan_approve", user_said="go ahead", revision=1).ok()
    assert told("limits.py")[0][1] == ["someone in chat (relayed by builder: “go ahead”)"]


def test_a_renamed_file_is_found_by_its_old_name_and_a_restored_one_says_so(running, agent):
    change(agent, "docs/new.md", status="renamed", old_path="docs/old.md")
    change(agent, "docs/new.md", restored=True)
    assert [row.change for row in (*rows("old.md"), *rows("new.md"))] == ["Changed", "Put back as it was"]


def test_a_file_is_allowed_through_a_link_that_the_hook_saw(running, agent):
    change(agent, "stray.py")
    with database.writing(None):
        record(
            OPERATOR, "links.updated", Plan.objects.get(), real_paths={"api/app.py": "src/real.py", "docs": "stray.py"}
        )
    PlanFile.objects.filter(path="api/app.py").update(real_path="src/real.py")
    change(agent, "src/real.py")
    assert told("real.py") == [("In the approved plan, through the link api/app.py", ["ana"], "Changed")]
    assert told("stray.py") == [("Never planned", NOBODY, "Changed")]


def test_nobody_allowed_a_write_that_got_past_the_gate_even_if_the_plan_was_approved_later(agent, reviewer):
    chat = Conversation(agent, "one")
    key = chat.submit()
    for path in ("api/limits.py", "stray.py"):
        chat.report("wrote", paths=[path], verdict="refused")
    chat.report("ran", command="echo 1 > by_command.py", verdict="refused")
    reviewer.decide(key, "approve").ok()
    breach = ("Written although the gate had not allowed it", NOBODY, "Changed")
    assert told("limits.py") == [("In the approved plan", ["ana"], UNSEEN), breach]
    assert told("stray.py") == told("by_command.py") == [breach]


def test_the_answer_comes_from_the_events_and_not_from_the_tables(running, agent, bo):
    settle(bo, ask(agent, 1, "api/no.py"), "reject")
    change(agent, "stray.py")
    before = told(".py")
    Decision.objects.update(by="mallory")
    Deviation.objects.all().delete()
    PlanFile.objects.update(path="stray.py")
    search.rebuild()
    assert told(".py") == before and len(before) == 4


@pytest.mark.parametrize("text", ["not JSON", "{}", None])
def test_an_altered_revision_allows_nothing(text, running, agent):
    change(agent, "stray.py")
    PlanRevision.objects.update(text=text or PlanRevision.objects.get().text.replace("api/app.py", "stray.py"))
    [row] = rows("stray.py")
    assert (row.how, row.nobody) == ("Not known: revision 1 has been altered or removed", "Not known")


@pytest.mark.parametrize(
    "typed",
    [
        *("./api/limits.py", "api\\limits.py", ".\\API\\Limits.py", "api//limits.py", "/api/limits.py", "limits"),
        *("/work/app/api/limits.py", "/work//app/docs/../api/limits.py", "file:///work/app/api/limits.py"),
        *(' "api/limits.py", ', "`api/limits.py:12:3`", "api/limits.py:12:", "api/limits.py#L12-L14"),
        *("api/limits.py.", "(api/limits.py)", "api/limits.py?"),
    ],
)
def test_a_path_is_read_as_people_type_it(typed, running):
    assert [row.path for row in rows(typed)] == ["api/limits.py"]


@pytest.mark.parametrize(
    ("root", "typed", "is_found"),
    [
        ("c:\\Work\\App", "C:\\work\\app\\api\\limits.py", True),
        ("/work/app", "/work/app/api/", True),
        ("/work/app", "/work/other/api/limits.py", False),
        ("/work/app", "/work/app/limits.py", False),
        ("", "/anywhere/api/limits.py", True),
    ],
)
def test_an_absolute_path_must_be_in_the_plans_checkout(root, typed, is_found, agent):
    agent.submit(root=root)
    assert bool(rows(typed)) == is_found


def test_a_checkout_that_is_learned_later_counts(agent):
    agent.submit(session="s")
    assert rows("/work/other/api/limits.py")
    agent.gate("read_file", "s", root="/work/app", path="a.py")
    assert (len(rows("/work/app/api/limits.py")), rows("/work/other/api/limits.py")) == (1, [])


def test_every_door_gives_the_same_answer(running, agent, bo, admin, client):
    settle(bo, ask(agent, 1, "api/<new>.py"), "approve")
    at = Event.objects.get(action="modification.approved").at
    client.force_login(admin.user)
    form = re.search(r'<form action="([^"]+)" role="search"', client.get("/admin/").text)[1]
    doors = [(form, "q"), ("/admin/workplans/plan/", "q"), ("/history/", "file")]
    pages = [client.get(url, {name: "./api/<new>.py"}).text for url, name in doors]
    pages.append(client.get("/admin/workplans/planfile/", {"q": "<new>"}).text)
    for page in pages:
        assert "Added by a change to step 1" in page and "<new>" not in page
        assert re.search(rf"<bdi>bo</bdi>.{{0,99}}{at:%Y-%m-%d %H:%M:%S}", page, re.DOTALL)
        assert ">ana</bdi>" not in page
    assert [plan["id"] for plan in admin.get("plans?file=api/limits.py")["results"]] == [running]
    line = tidepool("audit", "file", "api\\<new>.py").stdout
    assert line.startswith(f"{running}\tapi/<new>.py\tAdded by a change to step 1\tbo, {at:%Y-%m-%dT%H:%M:%S}")


@pytest.mark.parametrize(
    "typed", ["nowhere.py", "\x00", '"', "..", "/a" * 3000, "C:", "%", "\ud800"], ids=lambda typed: ascii(typed[:12])
)
def test_a_path_in_no_plan_is_said_to_be(typed, running):
    answer = tidepool("audit", "file", typed)
    assert (answer.exit_code, "No plan named or changed" in answer.stderr) == (1, True)


def test_struck_text_is_not_found_and_its_plan_still_answers(agent, reviewer):
    secret = "hunter2hunter2"
    key = agent.submit({**naming("api/limits.py", f"keys/{secret}/*.pem"), "summary": f"Use {secret}."})
    reviewer.decide(key, "approve", note=secret, comments=[{"text": secret}]).ok()
    agent.call("plan_complete", summary="Done.").ok()
    assert rows(secret)
    with mock.patch.object(leftovers, "clear"):  # VACUUM can't run inside the test's transaction
        strike.strike(OPERATOR, secret, "Leaked")
    index = database.rows("SELECT * FROM workplans_search") + database.rows("SELECT * FROM workplans_search_glob")
    assert secret not in str(index) and not rows(secret)
    assert told("limits.py") == [("In the approved plan", ["ana"], UNSEEN)]


def test_more_plans_take_no_more_queries(agent, reviewer):
    counts = []
    for session in "abc":
        reviewer.decide(agent.submit(session=session), "approve").ok()
        plans = list(Plan.objects.all())
        with CaptureQueriesContext(connection) as ran:
            files.matching(plans, "limits.py", 5)
        counts.append(len(ran))
    assert len(set(counts)) == 1


def test_a_protected_file_that_changed_with_no_plan_was_allowed_by_nobody(agent, reviewer, admin, client):
    assert tidepool("protect", "add", "infra/", "--project", Agent.objects.get().project.name).exit_code == 0
    Conversation(agent, "one").report("protected", paths=["infra/<main>.tf", "infra/other.tf", "a.py"])
    how = "A protected file, changed with no plan while builder ran a command"
    for typed in ("./infra/<main>.tf", "<MAIN>", "/work/app/infra/<main>.tf"):
        [line] = tidepool("audit", "file", typed).stdout.splitlines()
        assert line.startswith(f"-\tinfra/<main>.tf\t{how}\tNobody\tChanged, ")

    def page(reader, url, **query):
        client.force_login(reader.user)
        return client.get(url, query).text

    in_admin = page(admin, reverse("admin:who_allowed"), q="<main>")
    for text in (in_admin, page(reviewer, "/history/", file="<main>", agent="Builder", since="2020-01-01")):
        assert how in text and "Nobody" in text
        assert not any(words in text for words in ("<main>.tf", "other.tf", "No plan "))
    for narrower in ({"agent": "other"}, {"until": "2020-01-01"}, {"status": "executing"}):
        assert how not in page(reviewer, "/history/", file="infra", **narrower)
    Membership.objects.filter(user=reviewer.user).update(project=Project.objects.create(name="elsewhere"))
    assert "No plan matches" in page(reviewer, "/history/", file="infra")
