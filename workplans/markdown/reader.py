"""Reads the title, steps and files out of a Markdown plan, without Django. docs/markdown-plans.md gives the rules."""

from collections import defaultdict
from dataclasses import dataclass, field

from workplans.markdown import vocabulary as words
from workplans.markdown.budget import OverBudget
from workplans.markdown.concerns import find_concerns
from workplans.markdown.file_names import is_test
from workplans.markdown.front_matter import read_front_matter
from workplans.markdown.mentions import find_files
from workplans.markdown.outline import Node, Role, numbered, outline, role
from workplans.markdown.parsing import normalise_newlines
from workplans.markdown.step_checks import find_checks, find_verification
from workplans.markdown.steps import description, find_steps
from workplans.support.text import shortened

MAX_STEPS = 1000
MAX_FILES = 5000
MAX_STEP_FILES = 200


@dataclass(frozen=True)
class ReadStep:
    description: str
    files: list[str]
    verification: str
    label: str = field(default="", compare=False)
    """As the plan itself has it, such as "Phase 5: Clean up"."""
    line: int = field(default=0, compare=False)
    """Its first line, from 1, in the text as `normalise_newlines` gives it."""
    last_line: int = field(default=0, compare=False)
    """The last line of all that belongs to it. Steps in a one-line YAML list share their line."""


@dataclass(frozen=True)
class ReadPlan:
    title: str = ""
    summary: str = ""
    steps: list[ReadStep] = field(default_factory=list)
    files_to_create: list[str] = field(default_factory=list)
    files_to_modify: list[str] = field(default_factory=list)
    tests_to_write: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict, compare=False)
    """By line."""

    def goal(self, untitled: str = "Untitled plan") -> str:
        """The goal of a plan that came without one, from `tidepool submit` or from a client's own plan mode."""
        return shortened(self.title.strip() or self.summary.strip() or untitled)


def read_plan(markdown: str, *, skim: bool = False) -> ReadPlan:
    """Nothing is read out of a plan past the budget, and no steps out of one that has too many.

    A `skim` does not look for files and checks, which is half of the work.
    """
    try:
        root = outline(markdown)
    except OverBudget:
        return ReadPlan()
    front = read_front_matter(root)
    title = _title(root)
    steps = front.todos or [step for step in find_steps(root, title) if step.text]
    if len(steps) > MAX_STEPS:
        steps = []
    root.children[:0] = front.todos
    mentions = [] if skim else find_files(root, title, steps)
    paths = list(dict.fromkeys([*(mention.path for mention in mentions), *front.files]))[:MAX_FILES]
    created = {mention.path for mention in mentions if mention.created}
    files_of: dict[Node | None, dict[str, None]] = defaultdict(dict)
    for mention in mentions:
        files_of[mention.step][mention.path] = None
    concerns = find_concerns(root, title, steps)
    lines = normalise_newlines(markdown).split("\n")
    return ReadPlan(
        title=title.text.replace("`", "") if title else front.title,
        summary=front.summary or _summary(root, steps),
        steps=[
            ReadStep(
                description(step),
                list(files_of[step])[:MAX_STEP_FILES],
                "" if skim else find_verification(step),
                label=step.text,
                line=step.line,
                last_line=_last_line(step, lines),
            )
            for step in steps
        ],
        files_to_create=[path for path in paths if path in created and not is_test(path)],
        files_to_modify=[path for path in paths if path not in created and not is_test(path)],
        tests_to_write=[path for path in paths if is_test(path)],
        checks=[] if skim else find_checks(root, title),
        risks=concerns["risks"],
        questions=concerns["questions"],
        headings={node.line: node.text for node in root.walk() if node.kind == "heading"},
    )


def _last_line(step: Node, lines: list[str]) -> int:
    last = min(len(lines), max(max(node.line, node.end) for node in step.walk()))
    while last > step.line and not lines[last - 1].strip():
        last -= 1
    return last


def _title(root: Node) -> Node | None:
    """The first heading, if it stands over the whole plan and not over one of its parts."""
    headings = [node for node in root.children if node.kind == "heading"]
    if not headings:
        return None
    first, names = headings[0], [found.name for node in headings[:2] if (found := numbered(node.text))]
    if len(names) == 2 and names[0] == names[1]:
        return None
    if first.level == 1:
        return first if len(headings) == 1 or " " in first.text or role(first) is Role.UNKNOWN else None
    names_work = words.CHANGE.match(first.text) or ": " in first.text
    names_part = role(first) is not Role.UNKNOWN or words.FILES.search(first.text)
    return first if not names and (names_work or not names_part) else None


def _summary(root: Node, steps: list[Node]) -> str:
    """The first paragraph of prose before the steps. Quotes and lines like `Status: draft` are not prose."""
    first_steps = steps[:1] if steps and steps[0].line > 1 else []
    for node in root.walk():
        if node in first_steps:
            break
        if node.kind not in ("text", "label") or node.marker == ">" or node.text.startswith(("<", "!")):
            continue
        name, colon, rest = node.text.partition(": ")
        if colon and len(name.split()) <= 3:
            if words.DESCRIPTION.match(name):
                return rest
        elif node.kind == "text" or len(node.text.split()) > 6:
            return node.text
    return ""
