"""What a revision holds, from either form of `plan_exit`."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from tidepool.protocol import limits
from tidepool.protocol.secrets import mask_secrets
from workplans.evidence import checks
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.models import PlanFile
from workplans.plans.arguments import PlanDraft, WholePlan
from workplans.support.errors import Invalid
from workplans.support.paths import normalised
from workplans.support.text import shortened

Content = dict[str, Any]

FILE_LISTS = {
    "files_to_create": PlanFile.Kind.CREATE,
    "tests_to_write": PlanFile.Kind.TEST,
    "files_to_modify": PlanFile.Kind.MODIFY,
}


class Submission(NamedTuple):
    content: Content
    """All of a revision but its goal."""
    goal: str = ""
    """What a Markdown plan says its goal is."""
    checks: Sequence[str] = ()
    """The commands under a Markdown plan's heading on verification."""


def submitted(arguments: WholePlan) -> Submission:
    has_markdown = bool(arguments.markdown.strip("\ufeff \t\r\n"))
    if arguments.plan and has_markdown:
        raise Invalid.at({"markdown": "Send `plan` or `markdown`, not both."})
    if arguments.plan:
        return Submission(_structured(arguments.plan))
    if has_markdown:
        read = read_plan(arguments.markdown)
        return Submission(_read_out_of(arguments.markdown, read), read.goal(), checks.as_stored(read))
    raise Invalid.at({"plan": "Required: an object with summary, approach and steps. Or send `markdown`."})


def named_files(content: Content) -> dict[str, PlanFile.Kind]:
    """Every path in the three lists and the steps, with what is to be done to it."""
    files: dict[str, PlanFile.Kind] = {}
    for path, kind in _mentions(content):
        files.setdefault(normalised(path), kind)
    return files


def listed_files(content: Content) -> list[str]:
    """The same paths for a reader: a folder keeps its slash."""
    files: dict[str, str] = {}
    for path, _ in _mentions(content):
        plain = normalised(path)
        files.setdefault(plain, plain.rstrip("/") + "/" if path.endswith("/") else plain)
    return list(files.values())


def remark_text(remark: str | dict[str, Any]) -> str:
    return remark if isinstance(remark, str) else "; ".join(f"{name}: {part}" for name, part in remark.items())


def _mentions(content: Content) -> list[tuple[str, PlanFile.Kind]]:
    named = [(path, kind) for name, kind in FILE_LISTS.items() for path in content[name]]
    named += [(path, PlanFile.Kind.MODIFY) for step in content["steps"] for path in step["files"]]
    return [(path.strip(), kind) for path, kind in named if path.strip()]


def _structured(draft: PlanDraft) -> Content:
    steps = [
        _step(
            place if step.id is None else step.id,
            step.description,
            step.files,
            step.depends_on,
            step.verification,
        )
        for place, step in enumerate(draft.steps, 1)
    ]
    _check_dependencies(steps)
    content = {**draft.model_dump(exclude={"steps"}), "steps": steps, "markdown": None}
    if len(named_files(content)) > limits.PLAN_FILES:
        raise Invalid.at({"plan": f"Names more than the limit of {limits.PLAN_FILES} files. Use folders or globs."})
    return content


def _read_out_of(markdown: str, read: ReadPlan) -> Content:
    return {
        "summary": read.summary,
        "approach": "",
        "alternatives_considered": [],
        "risks": [],
        "files_to_create": read.files_to_create,
        "files_to_modify": read.files_to_modify,
        "tests_to_write": read.tests_to_write,
        "estimated_complexity": None,
        "steps": [
            _step(place, step.description, step.files, [], step.verification)
            for place, step in enumerate(read.steps, 1)
        ],
        "markdown": markdown,
    }


def _step(number: int, description: str, files: list[str], depends_on: list[int], verification: str) -> Content:
    return {
        "id": number,
        "description": description,
        "files": files,
        "depends_on": depends_on,
        "verification": mask_secrets(verification),
    }


def _check_dependencies(steps: list[Content]) -> None:
    places: dict[int, int] = {}
    for place, step in enumerate(steps):
        if places.setdefault(step["id"], place) != place:
            raise Invalid.at({f"plan.steps[{place}].id": f"Duplicate id {step['id']}. Give each step its own."})
    for place, step in enumerate(steps):
        if unknown := [number for number in step["depends_on"] if number not in places]:
            raise Invalid.at({f"plan.steps[{place}].depends_on": f"There is no step {unknown[0]}."})
    try:
        TopologicalSorter({step["id"]: step["depends_on"] for step in steps}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        route = shortened(" → ".join(map(str, cycle)))
        raise Invalid.at(
            {f"plan.steps[{places[cycle[0]]}].depends_on": f"These steps form a cycle: {route}."}
        ) from None
