"""After any run of edits and git commands, the plan's diff is what git says the branch adds to `main`."""

import itertools
import random
import shutil

import pytest

from tests.support.working import by_hand

SEEDS, COMMANDS = range(3), 15

COMMIT = "git add -A; git commit -q --allow-empty -m 'Work {n}'"
# Whatever git leaves of a conflict is committed as its resolution.
MERGE = "git merge -q {branch} || {{ git add -A; git commit -q -m 'Merge {n}'; }}"
REBASE = "git rebase -q main || until git add -A; git rebase --continue; do test -d .git/rebase-merge; done"
EDITS = [
    "echo mine {n} >> {file}",
    "sed -i '{line}s/$/ mine {n}/' {file}",
    "sed -i {line}d {file}",
    "seq -f 'new {n} %g' 12 > {new}",
    "mv {file} {new}",
    "rm {file}",
    "chmod +x {file}",
]
OPERATIONS = [
    COMMIT,
    "git checkout -q -- .",
    "git reset -q --hard; git clean -qfd",
    f"{COMMIT}; git revert --no-edit HEAD || true",
    f"{COMMIT}; {MERGE.replace('{branch}', 'main')}",
    f"{COMMIT}; {REBASE}",
    f"{COMMIT}; git checkout -q main; git checkout -q feature",
    "git add -A; git stash -q -u; git stash pop -q || true",
]


class Random(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self._numbers = itertools.count()

    def fill(self, command, folder):
        n, files = next(self._numbers), sorted(path.name for path in folder.glob("*.txt"))
        file = self.choice(files or ["none"])
        return command.format(n=n, file=file, new=f"new{n}.txt", line=self.randint(1, 12), branch="side")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_patches_turn_the_baseline_into_the_files(start, checkout, tmp_path, seed):
    by_hand(
        checkout,
        """git branch -m main; for n in $(seq 8); do seq -f "file $n %g" 12 > $n.txt; done
        git add .; git commit -m Files; git checkout -b feature; git clone -q -b main . ../theirs""",
    )
    work, chance, theirs = start("*.txt"), Random(seed), tmp_path / "theirs"
    for _ in range(COMMANDS):
        if chance.random() < 0.3:
            by_hand(theirs, chance.fill(f"{chance.choice(EDITS[:4]).replace('mine', 'theirs')}; {COMMIT}", theirs))
            by_hand(theirs, "git push -q origin main")
        if chance.random() < 0.1:
            work.run(chance.fill(f"{COMMIT}; git worktree add -q ../side", checkout))
            work.run(chance.fill(f"cd ../side; {chance.choice(EDITS)}; {COMMIT}", checkout))
            work.run(chance.fill(f"{MERGE}; git worktree remove ../side; git branch -qd side", checkout))
        else:
            parts = [chance.choice(EDITS)] * (chance.random() < 0.8) + [chance.choice(OPERATIONS)] * (
                chance.random() < 0.6
            )
            work.run(chance.fill("; ".join(parts) or "true", checkout))
        compare(work.diff, checkout, tmp_path / "rebuilt")


def compare(diff, checkout, rebuilt):
    shutil.rmtree(rebuilt, ignore_errors=True)
    by_hand(checkout, f"mkdir {rebuilt}; git archive $(git merge-base main HEAD) | tar -x -C {rebuilt}")
    baseline, now = contents(rebuilt), contents(checkout)
    differing = {name for name in baseline | now if baseline.get(name) != now.get(name)}
    assert {name for file in diff["files"] for name in (file["path"], file["old_path"]) if name} == differing
    for file in diff["files"]:
        path = rebuilt / file["path"]
        if file["old_path"]:
            (rebuilt / file["old_path"]).rename(path)
        path.touch()
        if file["patch"]:
            (rebuilt.parent / "patch").write_text(f"--- a/{path.name}\n+++ b/{path.name}\n{file['patch']}")
            counts = by_hand(rebuilt, "git apply --numstat --apply ../patch").split()
            assert counts[:2] == [str(file["added"]), str(file["removed"])]
        if file["status"] == "deleted":
            assert not path.read_text()
            path.unlink()
    assert {name: text for name, (text, _) in contents(rebuilt).items()} == {
        name: text for name, (text, _) in now.items()
    }
    assert diff["missing"] == []


def contents(folder):
    return {path.name: (path.read_text(), path.stat().st_mode & 0o100) for path in folder.iterdir() if path.is_file()}
