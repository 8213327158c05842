import pytest
from hypothesis import given
from hypothesis import strategies as st

from workplans.protection.overlap import holds, overlaps
from workplans.protection.rules import protects


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("infra/main.tf", "infra"),
        ("INFRA/Main.TF", "infra/*.tf"),
        ("infra", "infra/prod/main.tf"),
        (".", "infra/main.tf"),
        ("**", "Makefile"),
        ("*.tf", "infra"),
        ("db", "*.sql"),
        ("src", "**/migrations/**"),
        ("src/*/0001_*.py", "**/migrations/*.py"),
        ("infra/main.*", "infra/*.tf"),
        ("{docs,infra}/a.tf", "infra"),
        ("infra/a.tf", "{deploy,infra}/**"),
        (".github", ".github/workflows/*.yml"),
        ("conf.d", "conf.d/*.conf"),
        ("app/[id]/page.tsx", "app/[id]"),
        ("v?/a.py", "v2"),
    ],
)
def test_a_name_reaches_a_rule(name, pattern):
    assert overlaps(name, pattern)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("infrastructure/a.tf", "infra"),
        ("docs/infra/a.md", "infra"),
        ("api/limits.py", "*.sql"),
        ("api/limits.py", "**/migrations/**"),
        ("api/*.py", "**/migrations/**"),
        ("Makefile", "*.sql"),
        ("*.py", "config/prod.yml"),
        ("*.py", "infra/*.tf"),
        ("infra/dev", "infra/prod/**"),
        ("/etc/a.sql", "*.sql"),
        ("app/i/page.tsx", "app/[id]"),
    ],
)
def test_a_name_misses_a_rule(name, pattern):
    assert not overlaps(name, pattern)


def paths(*segments):
    return st.lists(st.sampled_from(segments), min_size=1, max_size=4).map("/".join)


@given(paths("a", "B", "a.d", "x.py", "Makefile"), paths("a", "b", "*", "**", "*.d", "*.py", "?", "{a,b}", "Makefile"))
def test_naming_a_protected_file_always_brings_its_rule_in(path, pattern):
    """Or the gate would ask for approvals that nobody is ever asked to give."""
    assert overlaps(path, pattern) or not protects(pattern, path)


def test_a_folder_holds_only_what_the_rule_evidently_puts_there():
    assert holds("infra", "infra/prod/**")
    assert holds(".", "*.pem")
    assert holds("infra/*.tf", "infra/main.tf")
    assert holds("*", "infra/main.tf")
    assert not holds("node_modules", "*.pem")
    assert not holds("*.log", "infra")
