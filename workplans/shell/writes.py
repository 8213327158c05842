"""Collects the paths that a script evidently writes. The programs that it knows are in writers.toml."""

import posixpath
import re
from contextlib import suppress
from typing import Any

from tidepool.protocol.clients import patch_paths
from workplans.shell.options import Options, split_options
from workplans.shell.programs.rules import ALIASES, RULES, Call, load, names_in
from workplans.shell.programs.wrappers import WRAPPERS
from workplans.shell.refusal import Refusal
from workplans.shell.syntax.listener import Listener
from workplans.shell.syntax.script import Script
from workplans.shell.syntax.variables import Variables
from workplans.shell.values import ANY, MANY, NAME, is_known

BACKUP_SUFFIX = re.compile(r"^(-[A-Za-z0-9]*i)[.~_].*")
DIFF_HEADER = re.compile(r"^--- (?:a/)?([^\t\n]++).*\n\+\+\+ (?:b/)?([^\t\n]+)", re.MULTILINE)


class Writer:
    def __init__(
        self,
        writes: str = "",
        needs: str = "",
        unless: str = "",
        but: str = "",
        output: str = "",
        script: str = "",
        files: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.writes = writes
        self.needs = needs.split()
        self.unless = unless.split()
        self.but = but.split()
        self.output = output.split()
        self.script = script.split()
        self.files = files or {}
        self.options = Options.of(**options)

    def applies_to(self, call: Call) -> bool:
        if call.has(*self.unless) and not call.has(*self.but):
            return False
        return not self.needs or call.has(*self.needs)


WRITERS = {name: Writer(**fields) for names, fields in load("writers.toml").items() for name in names_in(names)}


class WriteFinder(Listener):
    def __init__(self) -> None:
        super().__init__()
        self.assumed = {"HOME": "~", "PWD": "."}
        self.paths: dict[str, None] = {}
        self.input_is = ""  # "patch" or "script", if the next here-document is one.

    def command(self, words: list[str], stdin: str) -> str:
        name = posixpath.basename(words[0])
        name = ALIASES.get(name, name)
        with suppress(Refusal), self:
            if name in ("cd", "pushd", "popd"):
                targets = [word for word in words[1:] if word not in ("--", "-L", "-P")]
                known = name != "popd" and targets != ["-"]
                self.folder = self.locate(targets[0] if targets else "~") if known else ANY
            elif name == "eval":
                self.script(" ".join(words[1:]))
            elif name in RULES and RULES[name].then in WRAPPERS:
                if RULES[name].then == "shell" and all(word.startswith("-") for word in words[1:]):
                    self.input_is = "script"
                WRAPPERS[RULES[name].then](self, name, RULES[name], words[1:], stdin)
            elif name in WRITERS:
                # An unknown word is taken for an operand, so that the ones round it still count.
                self.writer(name, [word.replace(ANY, NAME) for word in words[1:]], stdin)
        return ANY

    def writer(self, name: str, arguments: list[str], stdin: str) -> None:
        writer = WRITERS[name]
        if writer.script:
            arguments = [BACKUP_SUFFIX.sub(r"\1", word) for word in arguments]
        call = Call(name, *split_options(name, arguments, writer.options))
        if not writer.applies_to(call):
            return
        operands = call.operands
        if writer.script and not call.has(*writer.script):
            # BSD's `sed -i '' SCRIPT` has an empty suffix first.
            operands = operands[2:] if operands[:1] == [""] else operands[1:]
        self.add(*call.values(*writer.output))
        for operand, path in writer.files.items():
            if any(word.lower() == operand or not is_known(word) for word in operands):
                self.add(path)
        match writer.writes:
            case "operands":
                self.add(*operands)
            case "later operands":  # In `chmod -x FILE`, the first operand looks like an option.
                self.add(*(operands if call.has("-w", "-x") and name == "chmod" else operands[1:]))
            case "paths after a revision":
                self.add(*(arguments[arguments.index("--") + 1 :] if "--" in arguments else _paths(operands)))
            case "destination" | "sources and destination":
                self.transfer(call, moves=writer.writes != "destination")
            case "of=":
                self.add(*(operand[3:] for operand in operands if operand.startswith("of=")))
            case "patch":
                self.input_is = "patch"
                self.add(*(operands[:1] if name == "patch" else ()))
                self.patch("\n".join(operands))
            case "command" if operands:
                self.command(operands, stdin)
            case "subcommand" if operands and f"{name} {operands[0]}" in WRITERS:
                folder = self.folder
                for target in call.values("-C"):
                    self.folder = self.locate(target)
                try:
                    self.writer(f"{name} {operands[0]}", operands[1:], stdin)
                finally:
                    self.folder = folder

    def transfer(self, call: Call, *, moves: bool) -> None:
        folders = call.values("-t", "--target-directory")
        words = call.operands + folders[-1:]
        if len(words) < 2:
            return
        *sources, target = words
        if moves:
            self.add(*sources)
        inside = [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
        if folders or len(sources) > 1 or MANY in sources[0] or _is_folder(target, sources[0]):
            self.add(*inside)
        else:
            self.add(target)

    def redirect(self, target: str) -> None:
        self.add(target)

    def heredoc(self, body: str) -> None:
        input_is, self.input_is = self.input_is, ""
        if input_is == "patch":
            self.patch(body)
        elif input_is == "script":
            folder = self.folder
            self.script(body)
            self.folder = folder

    def assignment(self, name: str, value: str, *, exported: bool) -> None:
        self.assumed.pop(name, None)

    def function(self, name: str) -> None:
        """Its body counts as run."""

    def doubt(self, refusal: Refusal) -> None:
        """Only what is evident is collected."""

    def script(self, text: str) -> None:
        with suppress(Refusal):
            Script(text, self, Variables(inherits=True)).read_all()

    def patch(self, text: str) -> None:
        paths = patch_paths(text) or [path for pair in DIFF_HEADER.findall(text) for path in pair]
        self.add(*(path.strip() for path in paths))

    def add(self, *paths: str) -> None:
        for path in paths:
            located = self.locate(path.replace(MANY, ""))
            self.spend(1 + len(located) // 64)
            if path not in ("", "-") and is_known(located) and not located.startswith("/dev/"):
                self.paths[located] = None

    def locate(self, path: str) -> str:
        joined = path if path.startswith("~") else posixpath.join(self.folder, path)
        # `..` after `~` or an unknown folder must not cancel it.
        return posixpath.normpath(joined) if is_known(joined) and not joined.startswith("~") else joined


def _is_folder(target: str, source: str) -> bool:
    """`cp a.py src` copies into a folder; `cp Makefile.old Makefile` doesn't."""
    name, copied = posixpath.basename(target), posixpath.basename(source)
    return name in ("", ".", "..", "~") or ("." not in name and "." in copied and not copied.startswith(name))


def _paths(operands: list[str]) -> list[str]:
    """Without `--`, `git checkout X` may name a branch: a lone X counts if it has a dot before a letter or alone."""
    first = [word for word in operands[:1] if re.search(r"\.(?:[A-Za-z]\w*)?$", word)]
    return first + operands[1:]
