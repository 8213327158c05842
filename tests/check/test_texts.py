"""Carrying edits to another version of a file, against git's own merge."""

import hashlib
import random
import subprocess

import pytest

from tidepool.check import texts
from tidepool.check.texts import Texts


def id_of(text):
    return hashlib.sha256(text).hexdigest()


def carries_back(before, after, base, head):
    versions = Texts(id_of, {id_of(text): text for text in (before, base, head)})
    return versions.carried(id_of(base), id_of(head), onto=id_of(before)) == id_of(after)


def edited(lines, chance, word):
    lines = list(lines)
    for number in range(chance.randint(1, 3)):
        start = chance.randrange(len(lines))
        new = [b"%s %d %d\n" % (word, number, each) for each in range(chance.randint(0, 3))]
        lines[start : start + chance.randint(not new, 3)] = new
    return lines


@pytest.mark.parametrize("most_pairs", [2**30, 0], ids=["ordinary", "very long"])
def test_what_git_merges_cleanly_is_the_same_change_and_no_other_result_is(tmp_path, monkeypatch, most_pairs):
    monkeypatch.setattr(texts, "_MOST_PAIRS", most_pairs)
    chance, clean = random.Random(1), 0
    before = [b"line %d\n" % number for number in range(120)]
    for _ in range(60):
        sides = {"after": edited(before, chance, b"ours"), "before": before, "base": edited(before, chance, b"theirs")}
        for name, lines in sides.items():
            (tmp_path / name).write_bytes(b"".join(lines))
        merged = subprocess.run(["git", "merge-file", "-p", *sides], cwd=tmp_path, capture_output=True)
        if not merged.returncode:
            clean += 1
            known = [b"".join(sides[name]) for name in ("before", "after", "base")]
            assert carries_back(*known, merged.stdout)
            assert not carries_back(*known, b"".join(edited(merged.stdout.splitlines(True), chance, b"unseen")))
    assert clean > 30


def test_the_same_edit_in_a_block_that_looks_the_same_is_another_change():
    def file(first, second, top=b""):
        return top + b"def one():\n  a\n  %s\n  b\ndef two():\n  a\n  %s\n  b\n" % (first, second)

    known = file(b"deny", b"deny"), file(b"allow", b"deny"), file(b"deny", b"deny", b"import os\n")
    assert carries_back(*known, file(b"allow", b"deny", b"import os\n"))
    assert not carries_back(*known, file(b"deny", b"allow", b"import os\n"))


def test_a_line_may_not_go_into_the_middle_of_what_the_base_added():
    known = b"a\nz\n", b"a\ncheck\nz\n", b"a\n/*\n*/\nz\n"
    assert carries_back(*known, b"a\n/*\n*/\ncheck\nz\n")
    assert not carries_back(*known, b"a\n/*\ncheck\n*/\nz\n")


def test_a_last_line_with_no_end_is_not_joined_to_the_next():
    assert not carries_back(b"a", b"ab\n", b"x\n", b"x\nb\n")
