"""What a reviewer has typed into the editor, and the plan that it makes.

A draft stays tied to the revision that it was begun on. If the plan is revised meanwhile, it is applied to the new one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.http import QueryDict

from workplans.markdown.parsing import normalise_newlines
from workplans.markdown.reader import ReadStep
from workplans.plans import places
from workplans.plans.content import FILE_LISTS, Content
from workplans.support.errors import Invalid
from workplans.support.paths import normalised
from workplans.web.edit import markdown
from workplans.web.pages import typed

_FIELDS = ("description", "files", "verification")
_NO_STEPS = "That would leave no step. To drop the whole plan, reject it."


class Applied(NamedTuple):
    whole_plan: dict[str, Any]
    """As `plan_exit` takes it."""
    clashes: bool
    """It replaces something that a later revision had changed."""


@dataclass
class MarkdownDraft:
    base: Content
    form: QueryDict

    @cached_property
    def text(self) -> str:
        return normalise_newlines(self.base["markdown"]) if (text := self.form.get("markdown")) is None else typed(text)

    @cached_property
    def _strikable(self) -> markdown.Strikable:
        return markdown.Strikable(self.text)

    @property
    def steps(self) -> dict[str, ReadStep]:
        return self._strikable.steps

    @cached_property
    def struck(self) -> set[str]:
        return self.steps.keys() & self.form.getlist("strike")

    @property
    def struck_files(self) -> list[str]:
        return sorted(self._strikable.files_only_of(self.struck))

    def applied_to(self, latest: Content) -> Applied:
        if not self.text.strip() or (self.struck and len(self.struck) == len(self.steps)):
            raise Invalid(_NO_STEPS)
        mine = self._strikable.without(self.struck)
        if not latest["markdown"]:
            return Applied({"markdown": mine}, clashes=True)
        theirs = normalise_newlines(latest["markdown"])
        text, clashes = markdown.merged(normalise_newlines(self.base["markdown"]), mine, theirs)
        return Applied({"markdown": latest["markdown"] if text == theirs else text}, clashes)


@dataclass
class StepsDraft:
    base: Content
    form: QueryDict

    @cached_property
    def struck(self) -> set[int]:
        keys = set(self.form.getlist("strike"))
        return {step["id"] for step in self.base["steps"] if str(step["id"]) in keys}

    @cached_property
    def steps(self) -> list[Content]:
        """As they now stand in the form."""
        return [{**step, **self._changes(step)} for step in self.base["steps"]]

    def applied_to(self, latest: Content) -> Applied:
        onto = self.base if latest["markdown"] else latest
        steps = {step["id"]: dict(step) for step in onto["steps"]}
        moves = places.match_steps(self.base["steps"], onto["steps"])
        clashes = onto is not latest
        for step in self.base["steps"]:
            now = steps.get(moves[step["id"]]) if step["id"] in moves else None
            if step["id"] in self.struck:
                clashes |= now is None  # it may live on in other words
                if now:
                    del steps[now["id"]]
            elif changes := self._changes(step):
                if not changes.get("description", step["description"]):
                    raise Invalid(f"Step {step['id']} needs a description. To take it out, strike it.")
                clashes |= now is None or any(now[name] not in (step[name], changes[name]) for name in changes)
                if now is None:
                    number = max(each["id"] for each in [*onto["steps"], *steps.values()]) + 1
                    now = steps[number] = {**step, "id": number, "depends_on": []}
                now.update(changes)
        return Applied({"plan": _with_steps(onto, list(steps.values()))}, clashes)

    def _changes(self, step: Content) -> Content:
        """A field that the form leaves out is unchanged."""
        changes: Content = {}
        for name in _FIELDS:
            if (text := self.form.get(f"{name}-{step['id']}")) is None:
                continue
            before = "\n".join(step[name]) if name == "files" else step[name]
            if (text := typed(text).strip()) != normalise_newlines(before).strip():
                changes[name] = [line.strip() for line in text.split("\n") if line.strip()] if name == "files" else text
        return changes


def of(base: Content, form: QueryDict) -> MarkdownDraft | StepsDraft:
    return MarkdownDraft(base, form) if base["markdown"] else StepsDraft(base, form)


def _with_steps(content: Content, steps: list[Content]) -> Content:
    """Dependencies on a step that has gone, and files that no step names any more, go with it."""
    if not steps:
        raise Invalid(_NO_STEPS)
    ids, unneeded = {step["id"] for step in steps}, _files(content["steps"]) - _files(steps)
    return {
        **{name: part for name, part in content.items() if name not in ("goal", "markdown")},
        **{name: [path for path in content[name] if normalised(path.strip()) not in unneeded] for name in FILE_LISTS},
        "steps": [{**step, "depends_on": [other for other in step["depends_on"] if other in ids]} for step in steps],
    }


def _files(steps: list[Content]) -> set[str]:
    return {normalised(path.strip()) for step in steps for path in step["files"]}
