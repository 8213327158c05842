"""Reads the demo's story from script.toml."""

import tomllib
from importlib.resources import files
from typing import NamedTuple

from tidepool.client.api import Json


class Step(NamedTuple):
    todo: str
    description: str
    files: list[str]
    depends_on: list[int]
    verification: str
    result: str
    unplanned: str = ""


_SCRIPT = tomllib.loads(files("tidepool.cli.demo").joinpath("script.toml").read_text(encoding="utf-8"))
ROOT: str = _SCRIPT["root"]
GOAL: str = _SCRIPT["goal"]
TODOS: dict[str, str] = _SCRIPT["todos"]
EXPLORING: list[tuple[str, Json]] = _SCRIPT["exploring"]
MODIFICATION: Json = _SCRIPT["modification"]
STEPS = {number: Step(**fields) for number, fields in enumerate(_SCRIPT["steps"], 1)}
REVIEW_STEP = Step("Address the review", "", [], [], "pytest -q", "312 passed in 18.4s")


def plan(added_steps: list[str]) -> Json:
    """Each request for changes adds a step, since a script can't understand one."""
    steps = [*STEPS.values(), *(REVIEW_STEP._replace(description=text, depends_on=[7]) for text in added_steps)]
    return {
        **_SCRIPT["plan"],
        "steps": [
            {
                "id": number,
                "description": step.description,
                "files": step.files,
                "depends_on": step.depends_on,
                "verification": step.verification,
            }
            for number, step in enumerate(steps, 1)
        ],
    }
