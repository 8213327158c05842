"""What the server tells `tidepool check`."""

from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.delivering import Work, edit
from workplans.delivery import retention
from workplans.models import Plan

PATH = "api/limits.py"


def look_up(caller, *paths):
    return caller.post("check", {"paths": paths or [PATH]}).ok()


def accept(work):
    work.finish()
    work.decide("accept").ok()


def grow_old():
    Plan.objects.update(ended_at=timezone.now() - timedelta(days=1000))
    retention.delete_old_patches()


def test_the_ids_outlast_the_patches_but_an_old_plan_no_longer_stands_for_what_it_names(agent, reviewer, viewer):
    work = Work(agent, reviewer)
    work.change(edit(PATH))
    accept(work)
    before = look_up(viewer, PATH, "docs/x.md", "other.py")
    assert before["plans"][0]["names"] == [PATH, "docs/x.md"]
    assert [(each["state"], each["after"]) for each in before["changes"]] == [("accepted", edit(PATH)["after"])]
    grow_old()
    after = look_up(viewer, PATH, "docs/x.md")
    assert (after["changes"], after["plans"][0]["names"]) == (before["changes"], [])


def test_a_diff_that_the_agent_sent_proves_nothing_once_its_lines_are_deleted(agent, reviewer):
    work = Work(agent, reviewer, hooked=False)
    diff = f"diff --git a/{PATH} b/{PATH}\nindex 1111111..2222222\n--- a/{PATH}\n+++ b/{PATH}\n@@ -1 +1 @@\n-a\n+b\n"
    agent.post(f"plans/{work.id}/changes", {"diff": diff}).ok()
    accept(work)
    assert look_up(reviewer)["changes"][0]["hunks"] == [{"start": 0, "old": "a\n", "new": "b\n"}]
    grow_old()
    assert [(each["status"], each["hunks"]) for each in look_up(reviewer)["changes"]] == [("", None)]


def test_of_two_checkouts_only_the_version_that_the_reviewer_saw_counts(agent, reviewer):
    work = Work(agent, reviewer)
    work.change(edit(PATH, "hidden = 1"))
    work.change(edit(PATH, "shown = 1"), folder="/work/second")
    accept(work)
    assert "shown" in work.files()[PATH]["patch"]
    assert [each["after"] for each in look_up(reviewer)["changes"]] == [edit(PATH, "shown = 1")["after"]]


def test_an_ignored_file_has_no_known_content(agent, reviewer):
    work = Work(agent, reviewer)
    work.change({"path": PATH, "status": "added", "after": "abcd1234", "withheld": "ignored"})
    accept(work)
    assert look_up(reviewer)["changes"][0]["status"] == ""


def test_another_agents_plans_and_another_projects_are_not_told(agent, other_agent, reviewer, outsider):
    Work(agent, reviewer).change(edit(PATH))
    for caller in (other_agent, outsider):
        answer = look_up(caller)
        assert (answer["plans"], answer["changes"]) == ([], [])


def test_more_files_take_no_more_queries(agent, reviewer):
    paths = [f"docs/{number}.md" for number in range(100)]
    Work(agent, reviewer).change(*map(edit, paths))
    counts = []
    for some in (paths[:1], paths):
        with CaptureQueriesContext(connection) as queries:
            assert len(look_up(reviewer, *some)["changes"]) == len(some)
        counts.append(len(queries))
    assert counts[0] == counts[1]
