import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shell.test_cases import LABELLED, READERS, WRITERS
from workplans.shell import why_not_read_only, written_paths

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)

# Each runs the commands put in place of X, or quoted in place of Q.
CONSTRUCTS = [
    "ls; X",
    "X\nls",
    "ls && X",
    "ls || X",
    "ls | X",
    "ls & X",
    "# note\nX",
    "( X\n)",
    "{ X\n} 2>/dev/null",
    "! ( X\n)",
    "if X\nthen ls; fi",
    "if ls; then X\nfi",
    "if ls; then ls; elif X\nthen ls; fi",
    "if ls; then ls; else X\nfi",
    "while X\ndo ls; done",
    "until ls; do X\ndone",
    "for i in a b; do X\ndone",
    "for i in $( X\n); do ls; done",
    "for ((i = 0; i < 2; i++)); do X\ndone",
    "case a in a) X\n;; esac",
    "case $( X\n) in a) ls;; esac",
    "case a in $( X\n)) ls;; esac",
    "run() { X\n}",
    "echo $( X\n)",
    'echo "a $( X\n) b"',
    "v=$( X\n)",
    "v=(a $( X\n))",
    "LANG=$( X\n) ls",
    'export LANG="$( X\n)"',
    "echo ${v:-$( X\n)}",
    'echo "${v/a/$( X\n)}"',
    "echo $(( $( { X\n} | wc -l) + 1 ))",
    '[ -n "$( X\n)" ]',
    "[[ a == $( X\n) ]]",
    "cat <( X\n)",
    "ls > >( X\n)",
    "cat < <( X\n)",
    'cat <<< "$( X\n)"',
    "cat <<OUTER\n$( X\n)\nOUTER",
    "cat <<'TEXT'\na\nTEXT\nX",
    'tidepool call todo_write "$( X\n)"',
    "bash -c Q",
    "env LC_ALL=C timeout 5 nice bash -lc Q",
    "ls | xargs bash -c Q",
    "find . -exec bash -c Q \\;",
    "fd -x bash -c Q",
]
SYNTAX = [*"\"'`\\\n\t ;&|(){}[]<>#$=!*,-~\r", "$(", "${", "$((", "<<E\n", "\nE\n", "[[ ", " ]]", "\ufdd0", "\ud800"]
SYNTAX += [
    "if ",
    "; then ",
    "; fi",
    "for x",
    "; do ",
    "; done",
    "case x in ",
    ";; esac",
    "f()",
    "x=",
    "$x",
    "\U0010ffff",
]
SYNTAX += ["ls ", "sed ", "awk ", "git ", "find ", "-exec ", "xargs ", "bash -c ", "cp ", "cd ", "read ", "timeout "]


def place(command, construct):
    return construct.replace("Q", shlex.quote(command)) if "Q" in construct else construct.replace("X", command)


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_a_construct_passes_with_a_reader_and_with_no_writer(construct):
    assert why_not_read_only(place("grep -n a b | head", construct)) is None
    assert [writer for writer in LABELLED["write"] if not why_not_read_only(place(writer, construct))] == []
    assert written_paths(place("rm a.py", construct)) == ["a.py"]


@SEEDED
@given(st.sampled_from(WRITERS), st.lists(st.sampled_from(CONSTRUCTS), min_size=1, max_size=4))
def test_a_writer_is_refused_however_deeply_it_is_placed(command, constructs):
    for construct in constructs:
        command = place(command, construct)
    assert why_not_read_only(command)


@SEEDED
@given(st.lists(st.sampled_from(READERS), max_size=3), st.sampled_from(LABELLED["write"]))
def test_readers_before_a_writer_do_not_hide_it(readers, writer):
    assert why_not_read_only("\n".join([*readers, writer]))


@SEEDED
@given(st.data())
def test_no_quoting_hides_an_option(data):
    spellings = st.sampled_from(["{}", "\\{}", "'{}'", '"{}"', "$'{}'", "\\\n{}", "''{}", "${{v:-{}}}", "$(echo {})"])
    option = data.draw(st.sampled_from(["-i", "-ni", "--in-place", "--in"]))
    spelled = "".join(data.draw(spellings).format(letter) for letter in option)
    assert why_not_read_only(f"sed p {spelled} a.py")


@settings(SEEDED, max_examples=1000)
@given(st.text() | st.lists(st.sampled_from(SYNTAX), max_size=20).map("".join))
def test_any_text_gets_an_answer(text):
    reason = why_not_read_only(text)
    assert reason is None or reason.isprintable()
    assert all(written_paths(text))


@SEEDED
@given(st.sampled_from(READERS + WRITERS), st.integers(0, 80), st.integers(0, 3), st.sampled_from(SYNTAX))
def test_a_damaged_command_gets_an_answer(command, position, removed, inserted):
    text = command[:position] + inserted + command[position + removed :]
    assert why_not_read_only(text) != ""
    assert all(written_paths(text))


def test_threads_get_the_same_answers():
    commands = READERS + WRITERS
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(why_not_read_only, commands)) == list(map(why_not_read_only, commands))
