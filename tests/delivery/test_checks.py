import pytest
from hypothesis import given
from hypothesis import strategies as st

from workplans.delivery.checks import commands_in, outcomes


def shown(verification, command):
    return list(outcomes(verification, command, True).values())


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
        ("cd api && go test ./...", "go test ./..."),
        ("`./check.sh`", "./check.sh"),
        ("curl -s localhost | grep -q ok", "curl -s localhost | grep -q ok"),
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
        "cat <<EOF\npytest -q\nEOF",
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


def test_no_verification_has_no_commands():
    assert commands_in("  ") == ()


@given(*[st.text("ab `'\"\\\n;&|<>=#12-", max_size=30)] * 2)
def test_any_text_can_be_compared(verification, command):
    assert set(outcomes(verification, command, True)) <= set(commands_in(verification))
