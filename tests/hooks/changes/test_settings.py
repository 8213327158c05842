"""The diff does not depend on how git is set up, and the repository is only read."""

import hashlib

import pytest

from tests.support.working import by_hand

TRAP = "sh -c 'touch ../trapped; tr a-z A-Z'"
SETTINGS = {
    "display": f"""git config diff.noprefix true; git config color.ui always; git config diff.context 0
        git config diff.external "{TRAP}"; git config diff.odd.textconv "{TRAP}"; git config core.quotePath true
        git config log.showSignature true; printf 'a.py diff=odd\\nb.py -diff\\n' > .gitattributes""",
    "index": """git update-index --assume-unchanged a.py; git update-index --skip-worktree b.py
        git update-index --split-index --index-version 4 --untracked-cache""",
    "programs": f"""git config core.fsmonitor "{TRAP}"; git config filter.odd.clean "{TRAP}"
        git config filter.odd.required true; echo '*.py filter=odd' > .git/info/attributes
        printf '#!/bin/sh\\ntouch ../trapped' > .git/hooks/post-index-change; chmod +x .git/hooks/*""",
    "sha256": "rm -rf .git; git init --object-format=sha256; git add .; git commit -m Start",
}


def state_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "sharedindex" not in path.name)
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_change_nothing(start, hook, checkout, tmp_path, name):
    by_hand(checkout, SETTINGS[name])
    hook.env |= {"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere", "GIT_DIFF_OPTS": "-u0", "GIT_GLOB_PATHSPECS": "1"}
    repository = state_of(checkout / ".git")
    work = start()
    changed = work.run("echo more >> a.py; cat b.py > c.py; echo more >> b.py")
    assert changed == {"a.py": "+more", "b.py": "+more", "c.py": "+second = 2"}
    assert work.files["a.py"]["patch"] == "@@ -1 +1,2 @@\n first = 1\n+more\n"
    assert state_of(checkout / ".git") == repository and not (tmp_path / "trapped").exists()


@pytest.mark.parametrize("autocrlf", ["true", "input", "false"])
def test_line_ends_show_only_the_changed_line(start, checkout, autocrlf):
    by_hand(checkout, r"printf 'x\r\n' > kept; git add .; git commit -m Kept")
    by_hand(checkout, f"git config core.autocrlf {autocrlf}; git config core.safecrlf true; rm a.py; git checkout a.py")
    work = start()
    work.run(r"printf 'more\r\n' | tee -a a.py kept; touch b.py")
    assert {path: (file["added"], file["removed"]) for path, file in work.files.items()} == {
        "a.py": (1, 0),
        "kept": (1, 0),
    }


def test_files_that_pass_through_a_filter_merge_like_any_other(start, checkout):
    by_hand(
        checkout,
        """git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'
        echo '*.txt filter=upper' > .gitattributes; echo one | tee mine.txt theirs.txt; git add .; git commit -m Add
        git checkout -b others; echo two | tee -a theirs.txt new.txt; git add .; git commit -m Others
        git checkout -""",
    )
    assert start().run("git merge others; echo more >> mine.txt") == {"mine.txt": "+more"}


def test_a_file_in_lfs_is_known_by_its_pointer(start, checkout):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'big').hexdigest()}\nsize 3\n"
    (checkout / "model.bin").write_text(pointer)
    by_hand(checkout, "echo '*.bin filter=lfs' > .gitattributes; git add .; git commit -m Add; printf big > model.bin")
    work = start()
    assert work.run("printf bigger > model.bin") == {"model.bin": "binary"}
    assert work.run("printf big > model.bin") == {}


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_left_out_of_a_sparse_checkout_are_not_deleted(start, checkout, index):
    by_hand(checkout, "mkdir one two; echo x | tee one/x two/x; git add .; git commit -m Add")
    by_hand(checkout, f"git sparse-checkout set --cone {index} one")
    work = start()
    assert work.run("echo more >> a.py") == {"a.py": "+more"}
    assert work.run("git sparse-checkout set two") == {"a.py": "+more"}
    assert work.run("echo more >> two/x") == {"a.py": "+more", "two/x": "+more"}
