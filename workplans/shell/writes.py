"""Finds the paths that a command line evidently writes. The programs that it knows are in writers.toml."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tidepool.protocol.clients import patch_paths
from workplans.shell.effects import DRIVE, Effect, Run, Write, locate
from workplans.shell.options import Call, Options, split_options
from workplans.shell.programs import base_name, load, names_in
from workplans.shell.values import ANY, MANY, NAME, Budget, Unproven, is_known

BACKUP_SUFFIX = re.compile(r"^(-[A-Za-z0-9]*i)[.~_].*")
DIFF_HEADER = re.compile(r"^--- (?:a/)?([^\t\n]++).*\n\+\+\+ (?:b/)?([^\t\n]+)", re.MULTILINE)
# With `..` in it, a URL can be a way to any local file.
URL = re.compile(r"[A-Za-z][\w+.-]+://(?!(?:.*/)?\.\.(?:/|$))")
HOST = re.compile(r"rsync://[^/]*|[^/]*:")


class Writer:
    def __init__(
        self,
        writes: str = "",
        needs: str = "",
        unless: str = "",
        but: str = "",
        output: str = "",
        script: str = "",
        remote: bool = False,
        **options: Any,
    ) -> None:
        self.writes = writes
        self.needs = needs.split()
        self.unless = unless.split()
        self.but = but.split()
        self.output = output.split()
        self.script = script.split()
        self.remote = remote
        self.options = Options.of(**options)

    def host_in(self, word: str) -> str:
        """The start of a word such as `user@host:path`, if this program takes it for another machine."""
        found = HOST.match(word) if self.remote and not DRIVE.match(word) else None
        return found[0] if found else ""

    def applies_to(self, call: Call) -> bool:
        if call.has(*self.unless) and not call.has(*self.but):
            return False
        return not self.needs or call.has(*self.needs)


WRITERS = {name: Writer(**fields) for names, fields in load("writers.toml").items() for name in names_in(names)}


def paths_written(effects: list[Effect]) -> list[str]:
    """Only those on the agent's machine. They go on the record, and an address elsewhere may hold a password."""
    return _located((folder, path) for folder, path, host in _targets(effects) if not (host or URL.match(path)))


def places_written(effects: list[Effect]) -> list[str]:
    """Also those on other machines. Never store these."""
    return _located((folder, path) for folder, path, _ in _targets(effects))


def _located(targets: Iterator[tuple[str, str]]) -> list[str]:
    paths: dict[str, None] = {}
    budget = Budget()
    with suppress(Unproven):
        for folder, path in targets:
            located = locate(folder, path.replace(MANY, ""))
            budget.spend(1, len(located))
            if path not in ("", "-") and is_known(located) and not located.startswith("/dev/"):
                paths[located] = None
    return list(paths)


def _targets(effects: list[Effect]) -> Iterator[tuple[str, str, str]]:
    """The folder, the path, and the host that it names, if any."""
    for effect in effects:
        if isinstance(effect, Write):
            yield effect.folder, effect.target, ""
        elif isinstance(effect, Run) and (name := base_name(effect.words[0])) in WRITERS:
            # An unknown word is taken for an operand, so that the ones round it still count.
            arguments = [word.replace(ANY, NAME) for word in effect.words[1:]]
            with suppress(Unproven):
                for path in _written_by(name, arguments, effect.context.document):
                    yield effect.folder, path, WRITERS[name].host_in(path)


def _written_by(name: str, arguments: list[str], document: str) -> Iterator[str]:
    writer = WRITERS[name]
    if writer.script:
        arguments = [BACKUP_SUFFIX.sub(r"\1", word) for word in arguments]
    call = split_options(name, arguments, writer.options)
    if not writer.applies_to(call):
        return
    operands = call.operands
    if writer.script and not call.has(*writer.script):
        # BSD's `sed -i '' SCRIPT` has an empty suffix first.
        operands = operands[2:] if operands[:1] == [""] else operands[1:]
    yield from call.values(*writer.output)
    match writer.writes:
        case "operands":
            yield from operands
        case "later operands":  # In `chmod -x FILE`, the first operand looks like an option.
            yield from operands if call.has("-w", "-x") and name == "chmod" else operands[1:]
        case "paths after a revision":
            yield from arguments[arguments.index("--") + 1 :] if "--" in arguments else _paths(operands)
        case "destination" | "sources and destination":
            yield from _transferred(call, writer)
        case "of=":
            yield from (operand[3:] for operand in operands if operand.startswith("of="))
        case "patch":
            yield from operands[:1] if name == "patch" else ()
            for text in ("\n".join(operands), document):
                paths = patch_paths(text) or [path for pair in DIFF_HEADER.findall(text) for path in pair]
                yield from (path.strip() for path in paths)
        case "subcommand" if operands and f"{name} {operands[0]}" in WRITERS:
            folder = posixpath.join("", *call.values("-C"))
            written = _written_by(f"{name} {operands[0]}", operands[1:], document)
            yield from (locate(folder, path) for path in written if path)


def _transferred(call: Call, writer: Writer) -> list[str]:
    folders = [] if writer.remote else call.values("-t", "--target-directory")  # rsync's -t keeps times
    words = call.operands + folders[-1:]
    if len(words) < 2:
        return []
    *sources, target = words
    names = [posixpath.basename(_without_host(source, writer).rstrip("/")) for source in sources]
    inside = [posixpath.join(target, name) for name in names]
    into_folder = folders or len(sources) > 1 or MANY in sources[0] or _is_folder(target, sources[0])
    return ([] if writer.writes == "destination" else sources) + (inside if into_folder else [target])


def _without_host(source: str, writer: Writer) -> str:
    return source.partition("://")[2].partition("/")[2] if URL.match(source) else source[len(writer.host_in(source)) :]


def _is_folder(target: str, source: str) -> bool:
    """`cp a.py src` copies into a folder; `cp Makefile.old Makefile` doesn't."""
    name, copied = posixpath.basename(target), posixpath.basename(source)
    return name in ("", ".", "..", "~") or ("." not in name and "." in copied and not copied.startswith(name))


def _paths(operands: list[str]) -> list[str]:
    """Without `--`, `git checkout X` may name a branch: a lone X counts if it has a dot before a letter or alone."""
    first = [word for word in operands[:1] if re.search(r"\.(?:[A-Za-z]\w*)?$", word)]
    return first + operands[1:]
