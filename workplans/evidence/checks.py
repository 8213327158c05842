"""A plan's checks, judged by their runs against the files as they are now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tidepool.protocol.secrets import mask_secrets
from workplans.evidence import commands
from workplans.evidence.commands import Command, Stash
from workplans.markdown.reader import read_plan
from workplans.models import CommandRun, Plan, PlanRevision, PlanStep

Evidence = PlanStep.Evidence


class Result(NamedTuple):
    passed: bool | None
    is_exact: bool
    """It ran in just the folder, and with just the variables, that the check gives."""
    run: CommandRun


@dataclass
class Check:
    command: str
    steps: list[PlanStep] = field(default_factory=list)
    """Those that it verifies. A check of the whole plan may have none."""
    evidence: str = Evidence.REPORTED.value
    earlier: bool | None = None
    """With only `reported` evidence: whether it passed when it last ran, on files that have changed since."""
    failure: CommandRun | None = None
    before: bool | None = None
    """Whether it passed under `tidepool try` before approval. `tried.mark` sets it."""


def of(plan: Plan, steps: Iterable[PlanStep] | None = None) -> list[Check]:
    """Each step's verification, then the whole plan's. Those that mean the same commands are one."""
    found: dict[object, Check] = {}
    steps = plan.steps.all() if steps is None else steps
    for text, step in [*((step.verification, step) for step in steps), *((text, None) for text in own(plan))]:
        if text.strip():
            check = found.setdefault(commands.commands_in(text) or text, Check(text.strip()))
            check.steps += [step] if step else []
    checks = list(found.values())
    if checks and plan.approved_at:
        results = _results([check.command for check in checks], plan.command_runs.all())
        for check in checks:
            _judge(check, results, plan.files_state)
    return checks


def own(plan: Plan) -> list[str]:
    """The commands in a Markdown plan's section on verification."""
    if plan.checks is None and plan.from_markdown:
        return _read_from_stored(plan.key, plan.submitted_revision)
    return plan.checks or []


@lru_cache(maxsize=256)
def _read_from_stored(plan_key: str, revision: int) -> list[str]:
    """For a plan that was submitted before its checks were kept with it."""
    markdown = PlanRevision.objects.get(plan__key=plan_key, number=revision).content["markdown"]
    return [mask_secrets(check) for check in read_plan(markdown).checks]


def label(plan: Plan, step: PlanStep) -> str:
    """What stands behind a step at this moment."""
    if not step.verification.strip():
        return Evidence.REPORTED
    return next(check.evidence for check in of(plan) if step in check.steps)


def _results(verifications: list[str], runs: Iterable[CommandRun]) -> dict[Command, list[Result]]:
    """In order, without those from between a `git stash` and its `pop`, which ran on other files."""
    wanted = commands.Wanted(verifications)
    kept: list[tuple[Command, Result]] = []
    stashes: list[int] = []
    for run in sorted(runs, key=lambda run: run.pk):
        for seen in wanted.in_line(run.command, run.folder, run.root):
            if seen is Stash.PUSH:
                stashes.append(len(kept))
            elif seen is Stash.POP:
                del kept[stashes.pop() if stashes else len(kept) :]
            else:
                kept.append((seen.command, Result(run.succeeded if seen.is_shown else None, seen.is_exact, run)))
    results = defaultdict(list)
    for command, result in kept:
        results[command].append(result)
    return results


def _judge(check: Check, results: dict[Command, list[Result]], files_state: str) -> None:
    runs = [results.get(command, []) for command in commands.commands_in(check.command)]
    now = [_standing([result for result in each if result.run.files_state == files_state]) for each in runs]
    last = [result or _standing_earlier(each, files_state) for result, each in zip(now, runs, strict=True)]
    check.failure = next((result.run for result in (*now, *last) if result and result.passed is False), None)
    if any(result and result.passed is False for result in now):
        check.evidence = Evidence.FAILED.value
    elif now and all(result and result.passed for result in now):
        check.evidence = Evidence.OBSERVED.value
    elif check.failure or (last and all(result and result.passed for result in last)):
        check.earlier = check.failure is None


def _standing(results: Sequence[Result]) -> Result | None:
    """The last, except that neither a hidden result nor a pass in another setting wipes out a failure."""
    standing = None
    for result in results:
        failed = standing and standing.passed is False
        if not (standing and failed and (result.passed is None or (standing.is_exact and not result.is_exact))):
            standing = result
    return standing if standing and standing.passed is not None else None


def _standing_earlier(results: list[Result], files_state: str) -> Result | None:
    shown = [result for result in results if result.passed is not None and result.run.files_state != files_state]
    return _standing([result for result in shown if result.run.files_state == shown[-1].run.files_state])
