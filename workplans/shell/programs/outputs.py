"""What is known of a command's output, so that `git diff $(git merge-base HEAD main)` can pass."""

from typing import Any, NamedTuple

from workplans.shell.programs.rules import Rule, load, names_in
from workplans.shell.refusal import Refusal
from workplans.shell.values import ANY, MANY, NAME, NUMBER, kind_of, one_of

KINDS = {
    "nothing": "",
    "a number": NUMBER,
    "numbers": NUMBER + MANY,
    "a name": NAME,
    "names": NAME + MANY,
    "numbered lines": f"{NUMBER}:{ANY}",
    "lines that start with a name": f"{NAME} {ANY}",
}


class Form(NamedTuple):
    rule: Rule
    prints: str
    given: str  # The kind of input that it needs.
    echoes: bool  # Its operands may come out again.


def output_of(name: str, arguments: list[str], stdin: str) -> str:
    for form in FORMS.get(name, ()):
        if (form.given and stdin != KINDS[form.given]) or (form.prints not in KINDS and stdin == ANY):
            continue
        try:
            call = form.rule.check(name, arguments)
        except Refusal:
            continue
        if form.echoes and kind_of(*map(one_of, call.operands)) == ANY:
            continue
        if form.prints == "its input":
            return stdin
        if form.prints == "a line of its input":
            return one_of(stdin)
        return KINDS[form.prints]
    return ANY


def _form(prints: str, given: str = "", echoes: bool = False, **rule: Any) -> Form:
    return Form(Rule(**rule), prints, given, echoes)


FORMS: dict[str, list[Form]] = {}
for _fields in load("outputs.toml")["form"]:
    for _name in names_in(_fields.pop("of")):
        FORMS.setdefault(_name, []).append(_form(**_fields))
