"""Commands labelled as readers and writers. They are data: nothing here runs them."""

import json
from pathlib import Path

import pytest

from workplans.shell import why_not_read_only, written_paths

CASES = Path(__file__).parent / "cases"
LABELLED = json.loads((CASES / "shell-commands.json").read_text(encoding="utf-8"))
EXPLORING = json.loads((CASES / "exploring.json").read_text(encoding="utf-8"))


def lines_of(name):
    lines = (CASES / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("␤", "\n") for line in lines if not line.startswith("##")]


READERS = LABELLED["read"] + lines_of("readers.txt")
WRITERS = LABELLED["write"] + lines_of("writers.txt") + EXPLORING["writers"]


def test_no_writer_passes():
    assert [command for command in WRITERS if why_not_read_only(command) is None] == []


def test_every_reader_passes_unless_it_is_code_for_an_interpreter():
    refused = [command.split()[:2] for command in READERS if why_not_read_only(command)]
    assert refused == [["perl", "-ne"], ["python3", "-c"]]


def test_most_exploring_commands_pass_and_none_is_called_a_writer():
    objections = list(filter(None, map(why_not_read_only, EXPLORING["readers"])))
    assert len(objections) <= 0.3 * len(EXPLORING["readers"])
    assert [objection for objection in objections if objection.writes] == []


def test_no_reader_is_said_to_write_a_path():
    assert [command for command in READERS if written_paths(command)] == []


def test_every_reason_is_one_short_printable_line():
    for reason in map(why_not_read_only, WRITERS):
        assert reason.endswith(".") and reason.isprintable() and len(reason) < 250, reason


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("ls && sed -ni p a", "`sed -i` edits files in place: leave it out to print the result."),
        ("sort --out=a a", "`sort --output` writes a file: let the output print instead."),
        ("ls > out.txt", "The redirect to `out.txt` writes a file: let the output print instead."),
        ("git branch new", "`git branch new` creates a branch: use `git branch --list`."),
        ("git mv a b", "`git mv` only reads with `--dry-run`."),
        ("pip wheel x", "`pip wheel` is not known to be read-only."),
        ("ls\r\n", "`ls\\r` is not known to be read-only."),
        ("\ufeffls", "`\\ufeffls` is not known to be read-only."),
        ("ls\0", "The command holds a NUL character, which shells drop or stop at."),
        ("$EDITOR a", "The program `…` is only known when the command runs: write its name out."),
        ("echo 'open", "The shell syntax near `echo 'open` can't be checked: write it more plainly."),
    ],
)
def test_a_reason_names_the_part(command, reason):
    assert why_not_read_only(command) == reason


@pytest.mark.parametrize(
    "command",
    ["rm a", "ls > a", "sed -i s/a/b/ a", "find . -delete", "git commit -m a", "pip install a", "pytest && git push"],
)
def test_an_objection_says_that_a_command_is_known_to_write(command):
    assert why_not_read_only(command).writes


@pytest.mark.parametrize(
    "command", ["pytest -q", "python -c 'print(1)'", "flask routes", "cargo tree", "A_B=1 ls", "\0"]
)
def test_an_objection_says_that_a_command_is_merely_not_known_to_read(command):
    assert not why_not_read_only(command).writes
