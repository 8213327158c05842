"""Reads the title, steps and files out of a Markdown plan."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadStep:
    description: str
    files: list[str]
    verification: str
    line: int


@dataclass(frozen=True)
class ReadPlan:
    title: str = ""
    summary: str = ""
    steps: list[ReadStep] = field(default_factory=list)
    files_to_create: list[str] = field(default_factory=list)
    files_to_modify: list[str] = field(default_factory=list)
    tests_to_write: list[str] = field(default_factory=list)


def read_plan(markdown: str) -> ReadPlan:
    lines = markdown.splitlines()
    title = next((line[2:].strip() for line in lines if line.startswith("# ")), "")
    items = ((number, re.match(r"\d+[.)] +(.+)", line)) for number, line in enumerate(lines, 1))
    return ReadPlan(title, steps=[ReadStep(item[1], [], "", number) for number, item in items if item])
