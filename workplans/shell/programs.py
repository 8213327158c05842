"""What the tables in tables/ say of each program. No shell's syntax comes into it. See docs/shell-reader.md."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from workplans.shell.options import Call, Options, split_options
from workplans.shell.values import (
    ANY,
    MANY,
    NAME,
    NUMBER,
    Unproven,
    is_known,
    kind_of,
    one_of,
    quote,
    refusal,
    unresolved,
)

TABLES = files("workplans.shell") / "tables"
SYSTEM_FOLDERS = {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}
OWN_FOLDERS = ("venv/bin", "/.local/bin")  # where `make`, pipx and uv put `tidepool`, often off the PATH


class Rule:
    """The ways to call one program, or one subcommand."""

    def __init__(
        self,
        *,
        needs: str = "",
        values: dict[str, str] | None = None,
        operands: str | None = None,
        second_operand: str = "",
        min_operands: int = 0,
        max_operands: int | None = None,
        lists_with: str = "",
        otherwise: str = "is not known to be read-only",
        writer: bool = False,
        then: str = "",
        **options: Any,
    ) -> None:
        self.options = Options.of(**options)
        self.needs = needs.split()
        self.values = {
            option: re.compile(pattern) for names, pattern in (values or {}).items() for option in names.split()
        }
        self.operands = None if operands is None else re.compile(operands, re.DOTALL)
        self.second_operand = second_operand
        self.min_operands = min_operands
        self.max_operands = max_operands
        self.lists_with = lists_with.split()
        self.otherwise = otherwise
        self.writer = writer
        self.then = then
        self.takes_anything = not (options or needs or then) and operands is None and max_operands is None

    def check(self, program: str, arguments: list[str]) -> Call:
        call = split_options(program, arguments, self.options)
        self.check_values(call)
        # As in `-check=false`, a value can turn an option off.
        turned_off = any(call.values(*(option for option in self.needs if not self.options.takes_value[option])))
        if self.needs and (turned_off or not call.has(*self.needs)):
            raise Unproven(f"{quote(program)} only reads with {quote(self.needs[0])}.", writes=self.writer)
        if not (self.lists_with and call.has(*self.lists_with)):
            self.check_operands(call)
        return call

    def check_values(self, call: Call) -> None:
        for option, value in call.options:
            if option in self.values and not self.values[option].fullmatch(value):
                raise Unproven(f"{quote(call.program, option, value)} is not known to be read-only.")

    def check_operands(self, call: Call) -> None:
        too_few = sum(MANY not in operand for operand in call.operands) < self.min_operands
        if too_few or (self.second_operand and call.operands[1:] != [self.second_operand]):
            raise refusal([call.program, *call.operands], self.otherwise)
        for count, operand in enumerate(call.operands, start=1):
            too_many = self.max_operands is not None and (count > self.max_operands or MANY in operand)
            if too_many or (self.operands and not self.operands.fullmatch(operand)):
                raise refusal([call.program, *call.operands[:count]], self.otherwise)


def find_rule(words: list[str]) -> tuple[str, Rule, list[str]]:
    """The name and rule of the program or its subcommand, and the arguments that are left for it."""
    name, arguments = program_name(words[0]), words[1:]
    if not is_known(name):
        raise Unproven(f"The program {quote(name)} is only known when the command runs: write its name out.")
    while name in PARENTS:
        rule = PARENTS[name]
        rest = arguments
        found = _subcommand(name, rest)  # Perhaps an option, as in `python -m`.
        if not found:
            call = split_options(name, arguments, rule.options, in_order=True)
            rule.check_values(call)
            rest = call.operands
            found = "" if rest and rest[0].startswith("-") else _subcommand(name, rest)
        if not found:
            if rest and not is_known(rest[0]):
                raise unresolved(rest[0], name)
            if name not in RULES or (rest and not rule.operands):
                raise _not_listed(" ".join([name, *rest[:1]]))
            break
        name, arguments = found, rest[1:]
    if name not in RULES:
        raise _not_listed(name)
    return name, RULES[name], arguments


def _subcommand(name: str, arguments: list[str]) -> str:
    """Its name on the allow-list, where `list-*` stands for `list-users` and the like."""
    if not arguments or " " in arguments[0]:
        return ""
    family = re.fullmatch(r"([a-z]+-)[-a-z0-9]+", arguments[0])
    spellings = [f"{name} {arguments[0]}", *([f"{name} {family[1]}*"] if family else [])]
    return next((each for each in spellings if each in NAMES), "")


def program_name(word: str) -> str:
    folder, _, name = word.rpartition("/")
    is_own = name == "tidepool" and is_known(folder) and folder.endswith(OWN_FOLDERS)
    name = name if folder in SYSTEM_FOLDERS or is_own else word
    # A space would pass a file for a subcommand, as in `"git log"`.
    return repr(name) if " " in name else ALIASES.get(name, name)


def base_name(word: str) -> str:
    """The program's usual name, wherever it is installed. The allow-list uses the stricter `program_name`."""
    name = word.rpartition("/")[2]
    return ALIASES.get(name, name)


def is_query(words: list[str]) -> bool:
    """Whether it only asks for a version or the like."""
    return len(words) <= 4 and (program_name(words[0]), *words[1:]) in QUERIES


def _not_listed(name: str) -> Unproven:
    hint = HINTS.get(name) or HINTS.get(name.partition(" ")[0], "is not known to be read-only")
    return refusal([name], hint)


def load(name: str) -> dict[str, Any]:
    return tomllib.loads(TABLES.joinpath(name).read_text(encoding="utf-8"))


def names_in(text: str) -> list[str]:
    """`git log, show` is `git log` and `git show`: later names share the first one's leading words."""
    first, *others = [" ".join(name.split()) for name in text.split(",") if name.strip()]
    parent, space, _ = first.rpartition(" ")
    return [first, *(parent + space + other for other in others)]


def _tables() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each name on the allow-list, with its fields."""
    for file in TABLES.joinpath("allowed").iterdir():
        tables = load(f"allowed/{file.name}")
        named: list[tuple[list[str], dict[str, Any]]]
        named = [(names_in(names), {}) for names in tables.pop("any_arguments", [])]
        for fields in tables.pop("under", []):
            program, subcommands = fields.pop("program"), fields.pop("subcommands").split(",")
            named.append(([" ".join([program, *each.split()]) for each in subcommands], fields))
        for names, fields in named + [(names_in(names), fields) for names, fields in tables.items()]:
            verbs = [f" {verb}" for verb in fields.pop("verbs", "").split()] or [""]
            yield from ((name + verb, fields) for name in names for verb in verbs)


def _load_rules() -> tuple[dict[str, Rule], dict[str, Rule]]:
    """The rule of each name, and the rule for the options before the subcommand of each name that has some."""
    tables: dict[str, dict[str, Any]] = {}
    for name, fields in _tables():
        if tables.setdefault(name, fields) is not fields:
            raise ValueError(f"{name} is on the allow-list twice.")

    def rule(name: str, fields: dict[str, Any]) -> Rule:
        shared = " ".join(tables.get(each, {}).get("everywhere", "") for each in (*_parents(name), name)).strip()
        own = {field: value for field, value in fields.items() if field != "everywhere"}
        if "allow" in own or "everywhere" in fields:
            own["allow"] = f"{shared} {own.get('allow', '')}"
        return Rule(**own)

    rules = {name: rule(name, fields) for name, fields in tables.items()}
    parents = {parent for name in rules for parent in _parents(name)}
    return rules, {name: rules.get(name) or rule(name, {"allow": ""}) for name in parents}


def _parents(name: str) -> list[str]:
    return [name[:index] for index, letter in enumerate(name) if letter == " "]


_names = load("names.toml")
ALIASES: dict[str, str] = {alias: name for name, aliases in _names["aliases"].items() for alias in aliases.split()}
HINTS = {name: hint for hint, lists in _names["hints"].items() for names in lists for name in names_in(names)}
QUERIES = {
    (program, *arguments.split())
    for query in _names["queries"]
    for program in query["programs"].split()
    for arguments in query["arguments"]
}
LAUNCHERS = {
    name: Options.of(valued=valued, in_order=True)
    for names, valued in _names["launchers"].items()
    for name in names_in(names)
}
RULES, PARENTS = _load_rules()
NAMES = RULES.keys() | PARENTS.keys()
BUILTINS = {"read", "mapfile", "readarray", "export", "local", "[", "test"}  # These set or evaluate variables.
PROGRAMS = NAMES | BUILTINS | ALIASES.keys() | {query[0] for query in QUERIES}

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
    """One way to call a program, and what it then prints."""

    rule: Rule
    prints: str
    given: str  # The kind of input that it needs.
    echoes: bool  # Its operands may come out again.


def output_of(words: list[str], stdin: str) -> str:
    """What is known of a command's output, so that `git diff $(git merge-base HEAD main)` can pass."""
    try:
        name, _, arguments = find_rule(words)
    except Unproven:
        return ANY
    for form in () if is_query(words) else FORMS.get(name, ()):
        if (form.given and stdin != KINDS[form.given]) or (form.prints not in KINDS and stdin == ANY):
            continue
        try:
            call = form.rule.check(name, arguments)
        except Unproven:
            continue
        if form.echoes and kind_of(*map(one_of, call.operands)) == ANY:
            continue
        if form.prints == "its input":
            return stdin
        if form.prints == "a line of its input":
            return one_of(stdin)
        return KINDS[form.prints]
    return ANY


FORMS: dict[str, list[Form]] = {}
for _fields in load("outputs.toml")["form"]:
    _of, _prints, _given, _echoes = (_fields.pop(field, "") for field in ("of", "prints", "given", "echoes"))
    for _name in names_in(_of):
        FORMS.setdefault(_name, []).append(Form(Rule(**_fields), _prints, _given, bool(_echoes)))
