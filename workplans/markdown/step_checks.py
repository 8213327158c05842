"""Finds the command that a step says will check it."""

import re
from collections.abc import Iterator

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node

_COMMAND = re.compile(
    r"(?:[A-Z_]+=\S+ )*(?:cd \S+ && )?(?:(?:pytest|tox|nox|mypy|pyright|tsc|jest|vitest|rspec|phpunit|ctest|make)"
    r"(?: |$)|(?:npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uvx?|poetry|ruff|eslint|go|golangci-lint|cargo|mvn"
    r"|gradle|dotnet|swift|xcodebuild|flutter|dart|mix|bundle|rails|rake|php|composer|just|mise|task|docker|git"
    r"|curl|grep|rg|cat|ls|test|bash|sh|lua|zig|cmake|bazel|terraform|kubectl|helm) \S|\./[\w/.-]+(?: |$)|bin/)"
)
_CHECKS = re.compile(r"test|lint|check|build|spec\b|\b(?:vet|tsc|mypy|pyright|ruff|clippy|tox|verify|validate)\b")
_NOT_A_CHECK = re.compile(r"\b(?:install|add|commit|push|checkout|init|publish|rm|mv)\b|^\./\S+\.(?!sh)\w+$")
_SPAN = re.compile(r"`([^`]+)`")
# A command without backticks counts only at the end of "Verify: …" or "Check it with …".
_UNQUOTED = re.compile(r"(?:\w+: |[^`]{1,60}? (?:with|by running) )([\w ./=:-]+?)\.?$")


def find_verification(step: Node) -> str:
    """The first command after a word like "Verify". After "Run" or "Test", only one that tests, lints or builds."""
    for lead, command in _commands(step, ""):
        cues = [cue.lower() for cue in words.VERIFY.findall(_SPAN.sub("", lead))]
        if not cues or not _COMMAND.match(command) or _NOT_A_CHECK.search(command):
            continue
        if set(cues) - {"run", "test", "tests", "testing"} or _CHECKS.search(command):
            return command
    return ""


def _commands(node: Node, heading: str) -> Iterator[tuple[str, str]]:
    """What may be a command, with the words that lead up to it."""
    if node.kind == "code":
        lines = [line.removeprefix("$ ") for line in node.text[:500].splitlines() if line[:1] not in ("", "#")]
        if len(lines) == 1 and len(node.text) <= 500:
            yield heading, lines[0].strip()
        return
    for span in _SPAN.finditer(node.text):
        if _COMMAND.match(span[1]):
            yield f"{heading} {node.text[max(0, span.start() - 60) : span.start()]}", span[1]
    if (field := _UNQUOTED.match(node.text)) and len(field[1].split()) <= 5:
        yield node.text[: field.start(1)], field[1]
    for child in node.children:
        yield from _commands(child, _lead(node) if node.text else heading)


def _lead(node: Node) -> str:
    """What a heading or item says about all that is under it."""
    return node.text[-60:] if node.text.endswith(":") or len(node.text) <= 60 else ""
