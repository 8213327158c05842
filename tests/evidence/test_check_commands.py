import pytest
from hypothesis import given
from hypothesis import strategies as st

from workplans.evidence.commands import Seen, Wanted, commands_in, is_trimmed


def shown(verification, command):
    return [seen.is_shown or None for seen in Wanted([verification]).in_line(command) if isinstance(seen, Seen)]


@pytest.mark.parametrize(
    ("verification", "command"),
    [
        ("pytest -q", "pytest  -q\n"),
        ("pytest -q", "cd '/my project' && CI=1 timeout 60 pytest -q 2>&1"),
        ("pytest -q", "pytest -q > /tmp/log && echo fine"),
        ("pytest -q", "ruff check; pytest \\\n -q;"),
        ("pytest -q", "set -o pipefail; pytest -q | tail -5"),
        ("pytest", "pytest -v"),
        ("pytest -q", "pytest"),
        ("pytest -q tests", ".venv/bin/python3 -m pytest -x --tb=short tests"),
        ("python -m pytest", "uv run pytest -vv"),
        ("go test ./...", "go test -v ./..."),
        ("pytest -q", "cd api && pytest -q 2>&1 | tee log | tail -5"),
        ("pytest -k 'a or b'", 'pytest -k "a or b"'),
        ("`pytest -q`", "pytest -q"),
        ("Run `pytest -q` and see that it passes.", "pytest -q"),
        ("`make check` prints `all good`, and `out.txt` exists", "make check"),
        ("Run npm test passes.", "npm test"),
        ("`./check.sh`", "./check.sh"),
        ("curl -s localhost | grep -q ok", "curl -s localhost | grep -q ok"),
        ("pytest", 'bash -lc "pytest"'),
        ("pytest", "timeout -k 5 60 pytest"),
        ("pytest", "env -u A B=1 nice -n 5 time -p stdbuf -oL command pytest"),
        ("pytest", "timeout --signal=INT 60 /bin/sh -c 'cd api && exec uv run pytest'"),
        ("pytest", "(cd api && pytest)"),
        ("pytest", "time (cd api; pytest)"),
        ("pytest", "{ ruff check; pytest; } 2>&1"),
        ("pytest", "(cd api && pytest) | tail -5"),
        ("pytest", "cd api || exit 1; pytest"),
        ("pytest", "set -euo pipefail\npytest | grep passed\necho done"),
        ("pytest", "bash -eo pipefail -c 'pytest | grep passed; echo done'"),
        ("bash -c 'pytest -q'", "pytest"),
        ("! grep -q TODO a.py", "cd api && ! grep -q TODO a.py"),
        ("[[ -f a ]]", "cd api && [[ -f a ]]"),
        ('test "$(cat a)" = 3', 'cd api && test "$(cat a)" = 3'),
        ("sh t.sh", "timeout 5 sh t.sh"),
        ("pytest && echo ${!x}", "pytest && echo ${!x}"),
    ],
)
def test_a_run_whose_status_speaks_for_the_verification(verification, command):
    assert shown(verification, command) == [True]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q | grep passed",
        "pytest -q | head -5",
        "ruff check; pytest -q | tail -5",
        "pytest -q || true",
        "pytest -q; echo done",
        "pytest -q\necho done",
        "true || pytest -q",
        "pytest -q &",
        "bash -c 'pytest -q; true'",
        "bash -c 'pytest -q' || true",
        "bash -n -c 'pytest -q'",
        "timeout --help 5 pytest -q",
        "(pytest -q; echo done)",
        "{ pytest -q; } &",
        "! (pytest -q)",
        "if pytest -q; then echo fine; fi",
        "echo pipefail; pytest -q | grep passed",
        "(set -o pipefail); pytest -q | grep passed",
        "set -o pipefail; set +o pipefail; pytest -q | grep passed",
        "set -o pipefail; bash -c 'pytest -q | grep passed'",
        "set -e; pytest -q && echo fine; echo done",
        "(set -e; pytest -q; echo done) && echo fine",
        "pytest() { true; }; pytest",
        "exit 0; pytest -q",
        "test -d tests || exit 0; pytest -q",
        "trap 'exit 0' EXIT; pytest -q",
        "pytest -q && echo ${!x}",
    ],
)
def test_a_run_whose_status_is_hidden(command):
    assert shown("pytest -q", command) == [None]


@pytest.mark.parametrize(
    "command",
    [
        "echo pytest -q",
        "echo 'x; pytest -q'",
        "pytest -q tests/one.py",
        "pytest -q --collect-only",
        "pytest -q -k one",
        "# pytest -q",
        "cat <<EOF\npytest -q\nEOF",
        "! pytest -q",
        "command -v pytest",
        "check() { pytest -q; }",
        "echo $(pytest -q)",
        "ls | xargs pytest -q",
        "pytest -q $ONLY",
        "uv run --python 3.9 pytest -q",
        "true # && pytest -q",
        "'",
        "",
    ],
)
def test_what_is_not_a_run_of_it(command):
    assert shown("pytest -q", command) == []


@pytest.mark.parametrize(
    ("verification", "command"), [("grep x a", "grep x a -v"), ("test -s a", "test -x a"), ("make", "make -q")]
)
def test_only_a_test_runners_short_options_are_cosmetic(verification, command):
    assert shown(verification, command) == []


@pytest.mark.parametrize(
    ("verification", "command"),
    [
        ("pytest $A", "pytest $B"),
        ("python a.py < one", "python a.py < two"),
        ("sh a.sh", "sh b.sh"),
        ("[[ -f a ]]", "[[ -f b ]]"),
        ("pytest && echo ${!x}", "pytest"),
    ],
)
def test_commands_that_only_look_alike(verification, command):
    assert shown(verification, command) == []


@pytest.mark.parametrize(
    ("command", "trimmed"),
    [
        ("pytest | tail", True),
        ("bash -lc 'cd api && pytest 2>&1 | tail -5'", True),
        ("set -o pipefail; pytest | tail", False),
        ("pytest | tail &", False),
        ("pytest", False),
    ],
)
def test_when_the_output_decides_instead_of_the_status(command, trimmed):
    assert is_trimmed(command) is trimmed


def test_no_verification_has_no_commands():
    assert commands_in("  ") == ()


@given(*[st.text("ab `'\"\\\n;&|<>=#12-", max_size=30)] * 2)
def test_any_text_can_be_compared(verification, command):
    assert {seen.command for seen in Wanted([verification]).in_line(command)} <= set(commands_in(verification))
