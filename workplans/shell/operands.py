"""The paths that a command line is given, and those that it removes. The programs are in arguments.toml."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

from tidepool.protocol import controls
from workplans.shell.effects import Effect, Read, Run, Write
from workplans.shell.options import Call, Options, split_options
from workplans.shell.programs import base_name, load, names_in
from workplans.shell.values import ANY, MANY, NAME, Unproven, is_known
from workplans.shell.writes import paths_written, places_written

_TABLE = load("arguments.toml")
KINDS_OF_PROGRAM = {kind: set(names.split()) for kind, names in _TABLE.items() if isinstance(names, str)}
_REMOVERS = {"rm", "rmdir", "unlink", "mv"}
_GIT_REMOVERS = {"rm", "mv", "clean", "checkout", "restore"}
_GIT = Options.of(valued="-C -c --git-dir --work-tree", in_order=True)
# A path inside a word: `--file=PATH`, `if=PATH`, `@PATH`, `file:PATH?mode=ro`, `-f/PATH`, `PATH:/mount`.
_INNER_PATH = re.compile(r"(?:[\w-]+=@?|@|-\w(?=[/~])|(?=[^:]+:/))(?:file:(?://)?)?([^:?]+)|file:(?://)?([^?]+)")
_BY_NAME = re.compile(
    r"(?:-(?:maxdepth|type) \w+ )*(?:\( )?-i?name \S+(?: -o -i?name \S+)*(?: \))?(?: -type \w| -print)*"
)


class Operand(NamedTuple):
    folder: str
    path: str
    depth: float = 0  # How many levels under it are gone through.
    takes: bool = False  # It copies or changes what it goes through, and does not just search it.


class Reader:
    def __init__(
        self, valued: str = "", text: str = "", pattern: str = "", descends: str | bool = "", copies: bool = False
    ) -> None:
        self.options = Options.of(valued=f"{valued} {text}")
        self.text, self.pattern, self.descends, self.copies = text.split(), pattern.split(), descends, copies

    def operands(self, call: Call, run: Run) -> Iterator[Operand]:
        descends = self.descends if isinstance(self.descends, bool) else call.has(*self.descends.split())
        paths = call.operands
        if self.pattern:
            paths = paths if call.has(*self.pattern) else paths[1:]
            paths = paths or ["."] * (descends and not run.context.after_pipe)
        if self.copies and paths:
            *paths, target = paths + call.values("-t", "--target-directory")
            arriving = [posixpath.join(target, posixpath.basename(path.rstrip("/"))) for path in paths]
            yield from (Operand(run.folder, path) for path in (target, *arriving))
        yield from (Operand(run.folder, path, float("inf") if descends else 0, not self.pattern) for path in paths)
        yield from (Operand(run.folder, value) for option, value in call.options if option not in self.text)


_READERS = {
    name: Reader(**fields) for names, fields in _TABLE.items() if isinstance(fields, dict) for name in names_in(names)
}


def operands_of(effects: list[Effect]) -> list[Operand]:
    """Every word that may be a file which the line opens. Words that are known to be only text are left out."""
    found: list[Operand] = []
    # What is printed may be opened by a later program, as in `echo PATH | xargs cat`.
    passed_on = any(isinstance(run, Run) and not is_known("".join(run.words).replace(MANY, "")) for run in effects)
    for effect in effects:
        if isinstance(effect, Read | Write):
            found.append(Operand(effect.folder, effect[0]))
        elif isinstance(effect, Run):
            found += [Operand(effect.folder, effect.words[0])] if "/" in effect.words[0] else []
            prints = effect.words[0] in ("echo", "printf") and not (passed_on and effect.context.captured)
            if not (prints or effect.role == "wrapper"):
                found += _given_to(effect)
    inner = [each._replace(path=path[1] or path[2]) for each in found if (path := _INNER_PATH.match(each.path))]
    usable = (each for each in found + inner if each.path and each.path[0] != "-" and "\n" not in each.path)
    return list(dict.fromkeys(each._replace(path=each.path.replace(MANY, "")) for each in usable))


def _given_to(run: Run) -> Iterator[Operand]:
    name = base_name(run.words[0])
    # An unknown word is taken for an operand, so that the ones round it still count.
    arguments = [word.replace(ANY, NAME).replace(MANY, "") for word in run.words[1:]]
    if name == "find":
        rest = [word for word in arguments if word not in ("-H", "-L", "-P")]
        limit = "".join(rest[rest.index("-maxdepth") + 1 :][:1]) if "-maxdepth" in rest else ""
        depth = float(limit) if limit.isdecimal() and not {"-exec", "-execdir"} & {*rest} else float("inf")
        starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), rest))
        depth = 0 if _lists_other_names(rest[len(starts) :]) else depth
        yield from (Operand(run.folder, path, depth) for path in starts or ["."])
        return
    if name == "tar" and arguments and arguments[0].isalpha():  # the old style, as in `tar czf`
        arguments[0] = f"-{arguments[0]}"
    if reader := _READERS.get(name):
        with suppress(Unproven):
            yield from reader.operands(split_options(name, arguments, reader.options), run)
            yield from (Operand(run.folder, word) for word in arguments if word[:3] in ("-f/", "-f~", "-C/", "-C~"))
            return
    yield from (Operand(run.folder, word) for word in arguments)


def _lists_other_names(expression: list[str]) -> bool:
    """As `find .. -name AGENTS.md` does, which shows nothing of Tidepool's."""
    found = _BY_NAME.fullmatch(" ".join(expression))
    patterns = [word.lower() for before, word in pairwise(expression) if before in ("-name", "-iname")]
    names = [*controls.OWN_FILES, *"/".join(controls.USUAL_FOLDERS).split("/")]
    return bool(found) and all(is_known(each) and not fnmatch.filter(names, each) for each in patterns)


def paths_removed(effects: list[Effect]) -> dict[str, bool]:
    """Of `paths_written`, those that are removed, moved or restored whole, and whether a link there is followed."""
    removed: dict[str, bool] = {}
    for run in effects:
        if isinstance(run, Run) and (action := _removal(run)):
            paths = places_written([run])
            sources = run.words[1:-1] if action == "mv" else run.words[1:]
            follows = any(word.replace(MANY, "").endswith("/") for word in sources)
            # `mv` lists its sources, and then where each one goes.
            removed |= dict.fromkeys(paths[: (len(paths) + 1) // 2] if action == "mv" else paths, follows)
    if removed:  # As in `rm link; echo x > link`, where it may still be there.
        others = [effect for effect in effects if not (isinstance(effect, Run) and _removal(effect))]
        removed |= {path: True for path in paths_written(others) if path in removed}
        written = set(paths_written(effects))
        removed = {path: follows for path, follows in removed.items() if path in written}
    return removed


def _removal(run: Run) -> str:
    name = base_name(run.words[0])
    if name == "git":
        with suppress(Unproven):
            operands = split_options(name, [word.replace(ANY, NAME) for word in run.words[1:]], _GIT).operands
            return operands[0] if operands and operands[0] in _GIT_REMOVERS else ""
    return name if name in _REMOVERS else ""
