"""Which changes are in a plan's diff."""

import os
import shutil

import pytest

from tests.support.checkouts import new_checkout
from tests.support.working import by_hand


def test_every_kind_of_change(start, checkout):
    by_hand(checkout, r"seq 20 > long.txt; printf 'caf\xe9\n' > old.txt; echo x > d; git add .; git commit -m More")
    work = start()
    changed = work.run(
        r"""echo more >> a.py; rm b.py; mv long.txt 'new "name".txt'; echo 21 >> 'new "name".txt'
        printf 'caf\xe8\n' > old.txt; chmod +x old.txt; ln -s a.py link; printf 'a\0' > image.png; touch empty
        rm d; mkdir d; printf end > $'d/tab\t*ç'; echo '--- a' > $'-\xff'; mkfifo pipe"""
    )
    assert changed == {
        "a.py": "+more",
        "b.py": "-second = 2",
        'new "name".txt': "+21",
        "old.txt": r"-caf\xe9 +caf\xe8",
        "link": "+a.py",
        "image.png": "binary",
        "empty": "",
        "d": "-x",
        "d/tab\t*ç": "+end",
        "-%FF": "+--- a",
    }
    files = work.files
    assert files["a.py"]["patch"] == "@@ -1 +1,2 @@\n first = 1\n+more\n"
    assert (files['new "name".txt']["status"], files['new "name".txt']["old_path"]) == ("renamed", "long.txt")
    assert (files["old.txt"]["added"], files["old.txt"]["removed"]) == (1, 1)
    assert work.diff["complete"]


def test_a_declined_write_and_a_failed_edit_are_nothing(start):
    work = start()
    work.run("true")
    work.write("unplanned.py", None)
    work.hook.send("PostToolUseFailure-shell-failure", tool_name="Edit", tool_input={"file_path": "unplanned.py"})
    work.complete_step()
    assert (work.changed(), work.unplanned()) == ({}, [])
    assert work.hook.call("plan_status")["plan"]["steps"][0]["evidence"] == "observed"


def test_what_is_undone_leaves_the_diff(start):
    work = start("a.py")
    work.write("scratch.py", "x\n")
    work.write("../scratch.txt", "x\n")
    work.run("echo more >> b.py; chmod +x a.py")
    assert len(work.files) == 4
    assert work.run("rm scratch.py ../scratch.txt; git checkout .") == {}
    assert work.unplanned() == []


def test_one_file_outside_the_plan_among_1200(start):
    work = start("made/")
    work.run("mkdir made; for n in $(seq 1200); do echo $n > made/$n.py; done; echo DEBUG=1 > settings.py")
    assert (len(work.files), work.unplanned(), work.diff["complete"]) == (1201, ["settings.py"], True)


def test_ignored_files_and_those_outside_are_named(start, checkout, tmp_path):
    by_hand(checkout, r"printf '.env\n*.log\n' > .gitignore")
    work = start()
    work.run("echo K=1 > .env; echo x > ../out.txt; false && echo x > never.log || true")
    work.write("notes.log", "x\n")
    assert work.changed() == {".env": "ignored", "notes.log": "ignored", str(tmp_path / "out.txt"): "outside"}


def test_editing_gitignore_neither_hides_tracked_files_nor_adds_old_ones(start, checkout):
    by_hand(checkout, "echo '*.log' > .gitignore; mkdir logs; echo x > logs/old.log; echo y > forced.log")
    work = start()
    work.run("touch $(echo cache.tmp); git add -f forced.log")
    changed = work.run(r"printf '*.tmp\na.py\n' > .gitignore; echo more >> a.py; echo z >> forced.log")
    assert changed == {".gitignore": "-*.log +*.tmp +a.py", "a.py": "+more", "forced.log": "+z"}


def test_dirty_files_count_from_how_they_stood(start, checkout):
    by_hand(checkout, "echo mine >> a.py; echo mine > notes; echo staged >> b.py; git add b.py")
    work = start()
    assert work.run("echo more >> a.py; git add .; git commit -m All") == {"a.py": "+more"}
    assert work.run("git reset --hard HEAD~; git reset --hard HEAD@{1}; rm notes") == {
        "a.py": "+more",
        "notes": "-mine",
    }


def test_an_empty_repository(start, checkout):
    by_hand(checkout, "rm -rf .git; git init")
    work = start()
    assert work.run("echo more >> a.py") == {"a.py": "+more"}
    assert work.run("echo x > c.py; git add .; git commit -m First") == {"a.py": "+more", "c.py": "+x"}


def test_a_submodules_files_are_shown_and_outdate_a_check(start, checkout, tmp_path):
    new_checkout(tmp_path / "library")
    by_hand(checkout, "git -c protocol.file.allow=always submodule add ../library lib; git commit -m Add")
    work = start()
    work.run("true")
    assert work.run("echo more >> lib/a.py; echo x > lib/c.py") == {"lib/a.py": "+more", "lib/c.py": "+x"}
    assert work.run("cd lib; git add .; git commit -m Change") == {"lib/a.py": "+more", "lib/c.py": "+x"}
    work.complete_step()
    assert work.hook.call("plan_status")["plan"]["steps"][0]["evidence"] == "reported"


def test_a_repository_made_inside_hides_nothing(start):
    work = start()
    assert work.run("git init inner; cd inner; echo x > c.py") == {"inner/c.py": "+x"}


def test_each_change_goes_to_its_step(start, checkout):
    work = start(steps=2)
    work.run("echo more >> a.py")
    by_hand(checkout, "echo late > background.txt")
    work.complete_step(1)
    work.run("echo more >> b.py")
    work.complete_step(2)
    assert {path: file["steps"] for path, file in work.files.items()} == {
        "a.py": [1],
        "background.txt": [1],
        "b.py": [2],
    }


def test_a_slow_git_is_a_notice_and_loses_nothing(start, hook, checkout, tmp_path):
    """It is slow at the very first look, so there is not even a baseline yet."""
    (tools := tmp_path / "tools").mkdir()
    (tools / "git").write_text(f'#!/bin/sh\nrm "{tools}/git"\nexec sleep 20\n')
    (tools / "git").chmod(0o755)
    hook.env["PATH"] = f"{tools}{os.pathsep}{hook.env['PATH']}"
    by_hand(checkout, "echo mine > notes")
    work = start()
    work.begin(command := "echo more >> a.py; git commit -am More; rm b.py")
    assert not work.diff["complete"] and "more than 8 seconds" in work.diff["missing"][0]
    by_hand(checkout, command)
    work.end(command)
    assert (work.changed(), work.diff["missing"]) == ({"a.py": "+more", "b.py": "-second = 2"}, [])


def test_watching_resumes_after_git_fails(start, checkout):
    work = start()
    work.run("echo more >> a.py")
    work.run("cd $(echo .git); mv HEAD away; cd $(echo ..); echo more >> b.py")
    work.write("scratch.py", "x\n")
    assert not work.diff["complete"]
    assert work.run("(cd $(echo .git); mv away HEAD); rm scratch.py") == {"a.py": "+more", "b.py": "+more"}
    assert work.diff["complete"]


def test_a_folder_with_no_git_says_so(start, checkout):
    shutil.rmtree(checkout / ".git")
    work = start()
    work.write("c.py", "x\n")
    assert list(work.files) == ["c.py"] and "not a git checkout" in work.diff["missing"][0]


@pytest.mark.parametrize(("written", "evidence"), [("a.py", "reported"), ("../notes.txt", "observed")])
def test_outside_git_an_edit_with_no_result_puts_earlier_runs_out_of_date(start, checkout, written, evidence):
    shutil.rmtree(checkout / ".git")
    work = start()
    work.run("true")
    work.write(written, None)
    work.complete_step()
    assert work.hook.call("plan_status")["plan"]["steps"][0]["evidence"] == evidence


def test_a_hook_that_lost_its_memory_finds_the_diff_again(start):
    work = start()
    work.run("echo more >> a.py; echo x > scratch.py")
    shutil.rmtree(work.config / "memory")
    assert work.run("echo more >> b.py; rm scratch.py") == {"a.py": "+more", "b.py": "+more"}
