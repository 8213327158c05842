"""Finds the command that a step says will check it, and those that check the whole plan."""

import posixpath
import re
from collections.abc import Iterator

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node, Role, role

_CHECKS = re.compile(r"test|lint|check|build|spec\b|\b(?:vet|tsc|mypy|pyright|ruff|clippy|tox|verify|validate)\b")
_NOT_A_CHECK = re.compile(
    r"(?<![\w/])(?:install|add|commit|push|checkout|init|publish|rm|mv)(?![\w/.])|^\./\S+\.(?!sh)\w+$"
)
_SPAN = re.compile(r"`([^`]+)`")
# A command without backticks counts only at the end of "Verify: …" or "Check it with …".
_UNQUOTED = re.compile(r"(?:\w+: |[^`]{1,60}? (?:with|by running) )([\w ./=:-]+?)\.?$")
_PLAIN = re.compile(r"(?:Run:? )?((?:\S+ ){0,5}?\S*(?:test|lint|check)\S*(?: -\S+| \S*[/.]\S+)*?)\.?$")
_RUNS_A_CHECK = re.compile(r"(?:[A-Z_]+=\S+ )*(?:cd \S+ && )?(?:[A-Z_]+=\S+ )+\w|\.?venv/bin/\w")
# A server runs until it is stopped, a placeholder can't be run, and the rest only show something.
_HAS_NO_RESULT = re.compile(
    r"(?<!\S)(?:dev|start|serve|runserver|up|--watch)(?!\S)|<[\w -]+>|…|^(?:cat|ls|git (?:status|log|show)) ?"
)
_BY_HAND = re.compile(r"(?i)\bmanual")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s[^'\"]*)?$|^\s*#.*")
_MOVE = re.compile(r"cd (\S+)(?: &&|$)")
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "text")
_LONGEST_BLOCK = 20_000
_MOST_CHECKS = 100


def find_verification(step: Node) -> str:
    """The first command after a word like "Verify". After "Run" or "Test", only one that tests, lints or builds."""
    for lead, command in _commands(step, ""):
        cues = [cue.lower() for cue in words.VERIFY.findall(_SPAN.sub("", lead))]
        if not cues or not words.COMMAND.match(command) or _NOT_A_CHECK.search(command):
            continue
        if set(cues) - {"run", "test", "tests", "testing"} or _CHECKS.search(command):
            return command
    return ""


def find_checks(root: Node, title: Node | None) -> list[str]:
    """The commands under headings like "Verification" or "Test plan", except those for checking by hand."""
    found = (command for node in _under_checks(root, title, False) for command in _written_in(node))
    return list(dict.fromkeys(command for command in found if _is_check(command)))[:_MOST_CHECKS]


def _under_checks(section: Node, title: Node | None, is_under: bool) -> Iterator[Node]:
    for node in section.children:
        own = Role.UNKNOWN if node is title else role(node)
        is_checks = own is Role.CHECKS or (is_under and own is not Role.ASIDE)
        if own is Role.ASIDE or (is_checks and _BY_HAND.search(_lead(node))):
            continue
        if is_checks:
            yield node
        yield from _under_checks(node, title, is_checks)


def _written_in(node: Node) -> Iterator[str]:
    if node.kind != "code":
        for text in (*node.cells, node.text):
            yield from _SPAN.findall(text)
        if field := _PLAIN.match(node.text):
            yield field[1]
    elif node.marker.lower() in _SHELLS:
        # The lines of a block run one after another, so a `cd` holds for those after it.
        folder = ""
        for written in node.text[:_LONGEST_BLOCK].replace("\\\n", " ").splitlines():
            line = " ".join(_COMMENT.sub("", written).split()).removeprefix("$ ")
            if moved := _MOVE.match(line):
                folder = "" if moved[1].strip("./") == "" else posixpath.normpath(moved[1])
            yield f"cd {folder} && {line}" if folder and line and not moved else line


def _is_check(command: str) -> bool:
    command = command.removeprefix("(")
    is_command = words.COMMAND.match(command) or _RUNS_A_CHECK.match(command)
    return bool(is_command and not _NOT_A_CHECK.search(command) and not _HAS_NO_RESULT.search(command))


def _commands(node: Node, heading: str) -> Iterator[tuple[str, str]]:
    """What may be a command, with the words that lead up to it."""
    if node.kind == "code":
        lines = [line.removeprefix("$ ") for line in node.text[:500].splitlines() if line[:1] not in ("", "#")]
        if len(lines) == 1 and len(node.text) <= 500:
            yield heading, lines[0].strip()
        return
    for span in _SPAN.finditer(node.text):
        if words.COMMAND.match(span[1]):
            yield f"{heading} {node.text[max(0, span.start() - 60) : span.start()]}", span[1]
    if (field := _UNQUOTED.match(node.text)) and len(field[1].split()) <= 5:
        yield node.text[: field.start(1)], field[1]
    for child in node.children:
        yield from _commands(child, _lead(node) if node.text else heading)


def _lead(node: Node) -> str:
    """What a heading or item says about all that is under it."""
    return node.text[-60:] if node.text.endswith(":") or len(node.text) <= 60 else ""
