"""What git brings into the folder is not the plan's work, and what the plan commits still is."""

import pytest

from tests.support.working import by_hand

OWN = {"shared.txt": "-2 +mine", "a.py": "+more"}
EDIT = "sed -i 's/^2$/mine/' shared.txt; echo more >> a.py"


@pytest.fixture(autouse=True)
def branches(checkout):
    """`feature` has a commit from before the plan. `main` has since gained 40 files and a change to a shared one."""
    by_hand(
        checkout,
        """git branch -m main; seq 20 > shared.txt; git add .; git commit -m Share; git branch feature
        for n in $(seq 40); do echo $n > other$n.py; done; sed -i 's/^18$/theirs/' shared.txt; git add .
        git commit -m Others; git checkout feature; echo earlier >> b.py; git commit -am Earlier""",
    )


@pytest.mark.parametrize("in_one_call", [False, True])
@pytest.mark.parametrize(
    "commands",
    [
        ["git commit -am Mine", "git merge main"],
        ["git commit -am Mine", "git merge --no-commit main", "git commit -m Merge"],
        ["git commit -am Mine", "git rebase main"],
        ["git commit -am Mine", "git cherry-pick main"],
        ["git commit -am Mine", "git merge --squash main", "git commit -m Squash"],
        ["git commit -am Mine", "git pull --no-rebase --squash . main"],
        ["git commit -am Mine", "git merge --squash main", "git reset --hard"],
        ["git commit -am Mine", "git cherry-pick -n main", "git commit -m Pick"],
        ["git commit -am Mine", "git checkout main", "git merge --squash feature", "git commit -m Squash"],
        ["git commit -am Mine", "git checkout main", "git checkout feature"],
        ["git commit -am Mine", "git checkout main", "git merge feature"],
        ["git commit -a --amend -m Both", "git pull --rebase . main"],
        ["git commit -a --fixup HEAD", "git rebase -i --autosquash main"],
        ["git stash", "git pull --no-rebase . main", "git stash pop"],
        ["git rebase --autostash main"],
        ["git reset --soft HEAD~", "git commit -am Squashed", "git merge main"],
    ],
    ids=", ".join,
)
def test_only_the_plans_own_work_is_left(start, commands, in_one_call):
    work = start()
    for command in ["; ".join([EDIT, *commands])] if in_one_call else [EDIT, *commands]:
        work.run(command)
    assert (work.changed(), work.diff["missing"], work.unplanned()) == (OWN, [], ["shared.txt"])


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_a_conflicts_resolution_is_the_plans(start, operation):
    work = start()
    work.run("sed -i 's/^18$/mine/' shared.txt; git commit -am Mine")
    assert list(work.run(f"git {operation} main", fails=True)) == ["shared.txt"]
    resolve = f"seq 20 | sed 's/^18$/both/' > shared.txt; git add .; git {operation} --continue"
    assert work.run(resolve) == {"shared.txt": "-theirs +both"}


def test_so_is_the_resolution_of_a_conflict_between_other_peoples_commits(start, checkout):
    by_hand(checkout, "sed -i 's/^18$/earlier/' shared.txt; git commit -am Clash")
    changed = start().run("git merge main || git checkout --ours shared.txt; git commit -am Merge")
    assert list(changed) == ["shared.txt"] and "-theirs" in changed["shared.txt"]


def test_stashing_the_persons_edits_is_not_undoing_them(start, checkout):
    by_hand(checkout, "echo older > old.txt; git stash -u; echo theirs >> a.py; echo theirs > notes")
    work = start()
    work.run("echo more >> a.py")
    assert work.run("git stash -u") == {}
    assert "in a stash" in work.diff["missing"][0]
    assert work.run("git stash pop") == work.run("git stash apply") == {"a.py": "+more"}
    assert work.diff["complete"]


def test_work_left_on_another_branch_is_said_to_be_there(start):
    work = start()
    assert work.run(f"{EDIT}; git commit -am Mine; git checkout main") == {}
    assert "on the branch feature" in work.diff["missing"][0]
    work.complete_step()
    assert (work.changed(), work.diff["missing"]) == (OWN, [])


def test_what_a_person_commits_on_another_branch_meanwhile_is_theirs(start, checkout):
    work = start()
    work.run(f"{EDIT}; git commit -am Mine")
    by_hand(checkout, "git checkout main; echo x > later.py; git add .; git commit -m Later; git checkout feature")
    assert work.run("git merge main") == OWN


def test_a_check_speaks_only_for_the_files_that_git_had_checked_out(start, live_reviewer):
    work = start(check="test -f a.py")

    def after(*commands):
        for command in commands:
            work.run(command)
        return live_reviewer.get(f"plans/{work.id}")["checks"][0]["evidence"]

    assert after("git checkout main", "test -f a.py", "git checkout feature") == "reported"
    assert after(EDIT, "test -f a.py", "git commit -am Mine") == "observed"
    assert after("git checkout main", "git checkout feature") == "observed"
    assert after("git merge main") == "reported"


def test_with_no_reflog_the_plans_commits_still_count(start, checkout):
    by_hand(checkout, "git config core.logAllRefUpdates false; rm -r .git/logs")
    work = start()
    assert work.run(f"{EDIT}; git commit -am Mine") == OWN
    assert "no reflog" in work.diff["missing"][0]


def test_a_plan_keeps_its_diff_in_the_conversation_that_takes_it_over(start, hook_of):
    work = start()
    work.run(EDIT)
    work.hook = hook_of("claude", session="two")
    work.hook.call("plan_status", plan_id=work.id, full=True)
    assert work.run("echo x >> a.py") == OWN | {"a.py": "+more +x"}


def test_a_worktree_that_the_plan_makes_is_watched(start):
    work = start()
    assert work.run(f"git worktree add ../side; cd ../side; {EDIT}") == OWN
    assert work.run("cd ../side; git commit -am Mine") == OWN
    assert work.run("git merge side; git worktree remove ../side") == OWN
    assert work.run("git checkout main -- a.py") == {"shared.txt": "-2 +mine"}
    assert work.diff["complete"]


def test_a_worktree_may_start_from_a_commit_of_the_same_call(start):
    work = start()
    work.run(f"{EDIT}; git commit -am Mine; git worktree add ../side; cd ../side; echo x >> a.py; git commit -am More")
    assert work.run("git merge side") == OWN | {"a.py": "+more +x"}


def test_or_be_merged_by_the_call_that_made_it(start):
    command = f"git worktree add ../side; (cd ../side; {EDIT}; git commit -am Mine); git merge side"
    work = start()
    assert work.run(command) == work.run("git worktree remove ../side") == OWN


@pytest.mark.parametrize("copy", ["git worktree add ../copy", "git clone . ../copy"])
def test_a_plan_keeps_its_diff_when_it_continues_elsewhere(start, hook_of, checkout, tmp_path, copy):
    work = start()
    work.run(f"{EDIT}; git commit -am Mine")
    by_hand(checkout, copy)
    work.hook = hook_of("claude", session="two")
    work.hook.project = tmp_path / "copy"
    work.connect(True)
    work.hook.call("plan_status", plan_id=work.id, full=True)
    assert work.run("echo x | tee -a a.py c.py") == OWN | {"a.py": "+more +x", "c.py": "+x"}
    assert work.diff["complete"]
