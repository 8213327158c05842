"""The server's copy of a plan's diff: versions, secrets, limits, cost and retention."""

import difflib
import json
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from tests.support.delivering import Work, edit, restored
from tidepool.protocol import limits
from workplans.audit import approvals, chains
from workplans.delivery import retention
from workplans.models import Event, FileChange, Plan
from workplans.support import patches

KEY = "ghp_" + "A1b2" * 9


def test_each_step_and_each_round_is_a_real_diff(start):
    work = start(("a.py", ""), ("a.py b.py", ""))
    work.change(edit("a.py"), edit("gone.py"))
    work.step(1)
    work.change(edit("a.py", "limit = 3"), edit("b.py"), restored("gone.py"))
    assert {path: file["steps"] for path, file in work.files().items()} == {"a.py": [1, 2], "b.py": [2]}
    work.finish()

    def lines(query):
        files = work.files(query)
        return {path: [line for line in files[path]["patch"].split("\n") if "limit" in line] for path in files}

    first, undone = ["-limit = 1", "+limit = 2"], ["-limit = 2", "+limit = 1"]
    assert lines("?step=1") == {"gone.py": first, "a.py": first}
    assert lines("?step=2") == {"gone.py": undone, "a.py": ["-limit = 2", "+limit = 3"], "b.py": first}
    work.decide("send_back", note="Higher.").ok()
    work.change(edit("a.py", "limit = 4"))
    assert lines("?since_review=true") == {"a.py": ["-limit = 3", "+limit = 4"]}
    assert work.reviewer.get(f"plans/{work.id}/changes?step=9").status == 400


def _patch(old, new):
    return patches.only_hunks("".join(f"{line}\n" for line in difflib.unified_diff(old, new, lineterm="", n=2)))


@given(st.lists(st.sampled_from("abcdefgh"), max_size=40), st.data())
def test_the_difference_of_two_patches_leads_from_one_result_to_the_other(base, data):
    def edited():
        lines = list(base)
        for at, drop, new in data.draw(
            st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3), st.text("xy", max_size=3)), max_size=4)
        ):
            lines[at : at + drop] = new
        return lines

    earlier, later = edited(), edited()
    for hunk in reversed(patches.hunks(patches.between(_patch(base, earlier), _patch(base, later)))):
        assert earlier[hunk.old_start : hunk.old_end] == hunk.old
        assert later[hunk.new_start : hunk.new_start + len(hunk.new)] == hunk.new
        earlier[hunk.old_start : hunk.old_end] = hunk.new
    assert earlier == later


def test_a_repeat_changes_nothing_and_a_reset_replaces_only_its_own_checkout(start):
    work = start(("*.py", ""))
    work.change(edit("a.py"), edit("b.py"))
    digest, events = work.digest, Event.objects.count()
    work.change(edit("a.py"), edit("b.py"))
    assert (work.digest, Event.objects.count()) == (digest, events)
    work.change(edit("c.py"), root="/work/tree", cwd="/work/tree")
    work.change(edit("b.py"), reset=True)
    assert list(work.files()) == ["b.py", "c.py"]
    work.change(edit("b.py", "limit = 9"), root="/work/tree", cwd="/work/tree")
    assert "differ between this plan's checkouts" in work.exceptions[-1]


def test_the_server_drops_secret_files_and_masks_secrets_whoever_sends_them(start):
    work = start((".", ""))
    pem = (
        "@@ -1,3 +0,0 @@\n------BEGIN PRIVATE KEY-----\n-MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n------END PRIVATE KEY-----\n"
    )
    work.change(
        edit(".env", "PLAIN=hunter2"),
        edit("notes.txt", "PLAIN=hunter2", old_path="id_rsa", status="renamed"),
        edit("/etc/hosts", "hunter2"),
        edit("a.py", f'call("{KEY}", token=token)'),
        edit("b.txt", patch=pem),
    )
    files = work.files()
    assert [files[path]["withheld"] for path in (".env", "notes.txt", "/etc/hosts")] == ["secret", "secret", "outside"]
    assert '+call("[masked]", token=token)\n' in files["a.py"]["patch"]
    stored = [*FileChange.objects.values_list("patch", flat=True), *Event.objects.values_list("detail", flat=True)]
    assert not any(secret in text for text in stored for secret in ("hunter2", KEY, "MIIEvQ"))
    assert not Event.objects.filter(detail__contains="import os")


def test_past_a_limit_the_diff_says_what_it_lacks(reviewer, start, monkeypatch):
    for name, value in {"PATCH_BYTES": 200, "PLAN_PATCH_BYTES": 130, "CHANGED_FILES": 4}.items():
        monkeypatch.setattr(limits, name, value)
    work = start((".", ""))
    work.change(edit("a.py", "x" * 200), *(edit(f"{name}.py") for name in "bcde"))
    assert [file["withheld"] for file in work.files().values()] == ["too_large", None, None, "too_large"]
    changes = reviewer.get(f"plans/{work.id}/changes")
    assert (changes["complete"], "More than 4 files" in changes["missing"][0]) == (False, True)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite's own machine.")
@pytest.mark.parametrize("folder", ["gen", "unplanned"])
def test_a_new_unplanned_file_costs_the_same_however_many_have_changed(start, folder):
    def cost(session, count):
        work = start(("gen/", "pytest"), session=session)
        work.change(*(edit(f"{folder}/{number}.py") for number in range(count)))
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        work.change(edit("new.py"))
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    few = cost("few", 50)
    assert cost("many", 2000) < few * 1.2


def test_a_file_can_be_searched_for_while_its_plan_runs(reviewer, start):
    work = start(("gen/", ""))
    work.change(edit("gen/needle.py"))
    assert [plan["id"] for plan in reviewer.get("plans?file=needle")["results"]] == [work.id]


def test_patches_go_some_time_after_the_end_and_the_digest_stays(start, settings):
    running, work = start(("a.py", ""), session="other"), start(("a.py", ""))
    for each in (running, work):
        each.change(edit("a.py"))
    work.finish()
    work.decide("send_back", comments=[{"text": "Why?", "path": "a.py", "line": 2}]).ok()
    work.change(edit("a.py", "limit = 3"))
    work.finish()
    digest = work.decide("accept").ok() and work.digest

    Plan.objects.update(prompt="Limit the rate")

    ended_at = work.plan.ended_at
    for days, is_kept in ((settings.TIDEPOOL_PATCH_DAYS - 1, True), (31, False), (32, False)):
        Plan.objects.filter(key=work.id).update(ended_at=timezone.now() - timedelta(days=days))
        retention.delete_old_patches()
        assert work.plan.file_changes.exclude(patch="").exists() is is_kept
        assert bool(Plan.objects.get(key=work.id).prompt) is is_kept
    file = work.files()["a.py"]
    assert (file["patch"], file["withheld"], file["added"], work.digest) == (None, "expired", 1, digest)
    assert (work.plan.comments.get().quote, bool(running.files()["a.py"]["patch"])) == ("", True)
    assert Event.objects.get(action="plan.patches_deleted").data == {"digest": digest}
    Plan.objects.filter(key=work.id).update(ended_at=ended_at)
    Plan.objects.filter(key=running.id).update(prompt="")
    assert list(chains.Verification().problems()) == []


def test_a_comment_on_a_file_that_was_put_back_keeps_its_line_no_longer(start, browser):
    work = start(("a.py", ""))
    work.change(edit("a.py"))
    work.change(restored("a.py"))
    draft = {"text": "Why?", "path": "a.py", "line": 2, "side": "new", "print": "0", "quote": "limit = 2"}
    browser.post(f"/plans/{work.id}/changes/comments/", {"line_comment": json.dumps(draft)})
    assert work.plan.comments.values_list("path", "quote").get() == ("a.py", "limit = 2")
    assert "Why?" in browser.get(f"/plans/{work.id}/").text
    assert browser.get(f"/plans/{work.id}/changes/").status_code == 200
    work.finish()
    Plan.objects.update(ended_at=timezone.now() - timedelta(days=31))
    retention.delete_old_patches()
    assert "limit = 2" not in str([*work.plan.comments.values(), *Event.objects.values()])


def test_verification_notices_changes_that_were_altered_after_an_accept(start):
    work = start(("a.py", ""))
    work.change(edit("a.py"), edit("b.py"))
    work.finish()
    work.decide("accept").ok()
    assert list(approvals.changed_since_accepted()) == []
    FileChange.objects.filter(path="b.py").delete()
    [problem] = approvals.changed_since_accepted()
    assert "its changes are not those that a person accepted" in problem


def test_changes_with_no_session_reach_their_plan_while_another_session_is_held(agent, reviewer):
    work = Work(agent, reviewer, session="")
    other = agent.submit(session="other")
    work.change(edit("api/app.py"))
    assert list(work.files()) == ["api/app.py"]
    assert not Plan.objects.get(key=other).file_changes.exists()
