"""The reader's score on twenty model-labelled plans from public repositories, kept beside this one."""

import json
import re
from pathlib import Path

import pytest

from workplans.markdown.reader import read_plan

PLANS = Path(__file__).resolve().parents[3] / "shared" / "cases" / "plans"

pytestmark = pytest.mark.skipif(not PLANS.is_dir(), reason="the labelled plans are not beside the repository")


@pytest.fixture(scope="module")
def cases():
    labels = json.loads((PLANS / "index.json").read_text(encoding="utf-8"))
    return [(label, read_plan((PLANS / label["file"]).read_text(encoding="utf-8"))) for label in labels]


def test_steps_are_read_right(cases):
    wrong = [label["file"] for label, plan in cases if not read_right(plan, label)]
    print(f"read right: {len(cases) - len(wrong)} of {len(cases)}", wrong)
    assert len(cases) - len(wrong) >= 18, wrong


def test_no_steps_are_invented(cases):
    assert [plan.steps for label, plan in cases if label["readings"] == [[]]] == [[], [], []]


def test_files_are_found(cases):
    total = sum(len(label["files"]) for label, _ in cases)
    missed = [
        (label["file"], wanted)
        for label, plan in cases
        for wanted in label["files"]
        if not any(names(path, wanted) for path in files(plan))
    ]
    print(f"found: {total - len(missed)} of {total}", missed)
    assert len(missed) <= 0.15 * total, missed


def test_few_files_are_invented(cases):
    invented = [
        (label["file"], path)
        for label, plan in cases
        for path in files(plan)
        if label["files_exhaustive"] and not any(names(path, wanted) for wanted in label["files"])
    ]
    print(f"invented: {len(invented)}", invented)
    assert len(invented) <= 3, invented


def read_right(plan, label):
    return any(
        len(reading) == len(plan.steps)
        and all(
            len(words(wanted) & words(step.description)) * 2 > len(words(wanted))
            for wanted, step in zip(reading, plan.steps, strict=True)
        )
        for reading in label["readings"]
    )


def words(text):
    return set(re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold()))


def files(plan):
    paths = plan.files_to_create + plan.files_to_modify + plan.tests_to_write
    return [path for path in paths if not path.endswith("/")]


def names(path, wanted):
    return f"/{wanted}".endswith(f"/{path}")
