import pytest

from workplans.shell.programs import ALIASES, FORMS, HINTS, KINDS, PROGRAMS, RULES, Rule, names_in


def test_a_misspelt_field_is_an_error():
    with pytest.raises(TypeError):
        Rule(alow="-n")


def test_later_names_share_the_leading_words():
    assert names_in("git log, stash list") == ["git log", "git stash list"]


def test_the_tables_name_only_listed_programs():
    assert FORMS.keys() <= RULES.keys()
    assert set(ALIASES.values()) <= PROGRAMS
    assert not HINTS.keys() & RULES.keys()


def test_every_output_is_of_a_known_kind():
    forms = [form for forms in FORMS.values() for form in forms]
    assert {form.prints for form in forms} <= {*KINDS, "its input", "a line of its input"}
    assert {form.given for form in forms} <= {*KINDS, ""}


def test_options_that_a_rule_depends_on_are_allowed():
    for name, rule in RULES.items():
        assert {*rule.needs, *rule.values, *rule.lists_with} <= rule.options.takes_value.keys(), name
