"""Until a person has decided on a result, its diff follows what the conversation goes on to do."""

import pytest

from tests.support.hooks import Hook
from tests.support.visitors import signed_in
from tests.support.working import Work, by_hand

CHECK = "grep -q second a.py"
DELIVERED = {"a.py": "+second = 2"}


@pytest.fixture
def work(checkout, tmp_path, live_agent, live_reviewer):
    work = Work(Hook("claude", checkout, tmp_path / "home", live_agent, "one"), live_reviewer, ["a.py"], check=CHECK)
    work.run("echo 'second = 2' >> a.py")
    work.run(CHECK)
    work.complete_step()
    work.close("plan_complete", summary="Added.")
    assert exceptions(work) == {}
    return work


def exceptions(work):
    return {each["kind"]: each["text"] for each in work.reviewer.get(f"plans/{work.id}/report")["exceptions"]}


def accept(work, digest):
    return work.reviewer.decide(work.id, "accept", digest=digest)


def test_a_formatter_is_shown_and_named_and_outdates_an_accept(work, server):
    read = work.diff["digest"]
    assert work.run("sed -i 's/ = 2/=2/' a.py; echo K=1 > .env") == {"a.py": "+second=2", ".env": "secret"}
    assert exceptions(work).keys() == {"changed_afterwards", "unplanned_file", "outdated_check"}
    assert exceptions(work)["changed_afterwards"].startswith(".env and a.py changed after the agent had completed")
    pages = signed_in(server, work.reviewer.name)
    assert all("Changed later" in pages.get(f"/plans/{work.id}/{page}").text for page in ("", "changes/"))
    assert accept(work, read).code == "stale_digest"
    work.run(CHECK)
    assert "outdated_check" not in exceptions(work)
    accept(work, work.diff["digest"]).ok()
    assert work.run("echo later >> a.py")["a.py"] == "+second=2"
    assert server.run("audit", "verify").returncode == 0


def test_a_commit_or_a_change_that_is_undone_is_no_exception(work):
    work.run("echo more >> a.py")
    work.run("sed -i /more/d a.py")
    assert (work.run("git checkout -b feature; git commit -am Done"), exceptions(work)) == (DELIVERED, {})


def test_the_end_of_the_turn_finds_what_a_command_left_running_did(work):
    by_hand(work.hook.project, "echo late >> a.py")
    work.hook.send("Stop-first")
    assert work.changed() == {"a.py": "+second = 2 +late"}


@pytest.mark.parametrize(
    ("away", "back"),
    [("git stash", "git stash pop"), ("git switch -c work; git commit -am A; git switch -", "git switch -")],
)
def test_other_work_does_not_take_the_place_of_a_result_that_is_put_away(work, away, back):
    work.run(away)
    assert work.run("echo other >> a.py") == DELIVERED
    work.hook.send("Stop-first")
    assert (work.changed(), list(exceptions(work))) == (DELIVERED, ["not_known"])
    assert "The folder has other changes to its files" in exceptions(work)["not_known"]
    assert (work.run("git restore a.py"), exceptions(work)) == (DELIVERED, {})
    work.run(back)
    assert work.run("echo more >> a.py") == {"a.py": "+second = 2 +more"}


@pytest.mark.parametrize(
    ("away", "back"),
    [("git stash", "git stash apply"), ("git switch -c work; git commit -am A; git switch -", "git cherry-pick work")],
)
def test_a_result_that_is_back_on_a_new_base_is_followed_though_a_copy_is_kept(work, away, back):
    work.run(away)
    by_hand(work.hook.project, "git switch -c up; sed -i '1i theirs' a.py; git commit -am Theirs; git switch -")
    work.run("git merge up")
    work.run(back)
    assert work.run("echo more >> a.py") == {"a.py": "+second = 2 +more"}


def test_a_check_that_runs_while_the_result_is_on_another_branch_does_not_count(work):
    work.run("git switch -c work; git commit -am A; git switch -")
    work.run(CHECK, fails=True)
    assert exceptions(work) == {}
    work.run("git switch -")
    work.run("sed -i s/second/third/ a.py")
    work.run(CHECK, fails=True)
    work.run("git commit -am B; git switch -")
    work.run("echo second >> a.py")
    work.run(CHECK)
    assert "failed_check" in exceptions(work)


def test_a_result_that_is_gone_from_the_folder_stays_and_says_so(work):
    assert work.run("git restore a.py") == DELIVERED
    assert "no longer holds this plan's changes" in exceptions(work)["not_known"]


def test_the_conversations_next_plan_has_its_own_changes(work, live_reviewer):
    following = Work(work.hook, live_reviewer)
    assert (following.run("echo next >> b.py"), work.changed()) == ({"b.py": "+next"}, DELIVERED)


def test_starting_to_share_code_changes_no_file(hook, live_reviewer, server):
    work = Work(hook, live_reviewer, ["a.py"], check=CHECK, sharing=False)
    work.run("echo 'second = 2' >> a.py")
    work.run(CHECK)
    work.complete_step()
    work.close("plan_complete", summary="Added.")
    work.connect(True)
    assert (work.run("true"), exceptions(work)) == (DELIVERED, {})
    assert server.run("audit", "verify").returncode == 0


def test_others_work_in_the_same_file_is_not_called_a_late_change(work, hook_of, live_reviewer):
    Work(hook_of("claude", session="two"), live_reviewer).run("sed -i '1i theirs' a.py")
    assert (work.run(CHECK), exceptions(work)) == (DELIVERED, {})


def test_merging_the_work_of_a_removed_worktree_is_not_a_late_change(hook, live_reviewer):
    work = Work(hook, live_reviewer, ["a.py"])
    work.run("git worktree add -b work ../tree")
    work.run("cd ../tree; echo 'second = 2' >> a.py; git commit -am Done")
    work.close("plan_complete", summary="Added.")
    work.run("git worktree remove ../tree")
    assert work.run("git merge work") == DELIVERED
    assert "changed_afterwards" not in exceptions(work)


def test_a_command_that_completes_the_plan_and_then_leaves_its_branch_keeps_the_result(hook, live_reviewer):
    work = Work(hook, live_reviewer, ["a.py"])
    work.run("echo 'second = 2' >> a.py; git switch -c work; git commit -am Done")
    work.begin(command := "tidepool call plan_complete < summary.json && git switch -")
    hook.call("plan_complete", summary="Added.")
    by_hand(hook.project, "git switch -")
    work.end(command)
    assert work.changed() == DELIVERED
