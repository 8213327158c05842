"""A plan's checks, judged by their runs against the files as they are now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tidepool.protocol.secrets import mask_secrets
from workplans.evidence import commands
from workplans.evidence.commands import Command, Seen, Stash
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.models import CommandRun, Plan, PlanRevision, PlanStep
from workplans.support.database import BATCH
from workplans.support.paths import is_outside, path_key

Evidence = PlanStep.Evidence
# Starts the state of a run whose files had been touched by the time that the hook looked at them.
UNKNOWN_STATE = "unknown "


class Result(NamedTuple):
    passed: bool | None
    is_exact: bool
    """It ran in just the folder, and with just the variables, that the check gives."""
    run: CommandRun
    files_state: str
    suspects: frozenset[Command] = frozenset()
    """If a line such as `a && b` failed: the commands of which one did."""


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
    is_in_doubt: bool = False
    """That failure may be another check's, which ran in the same line."""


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
        results = _results(plan, [check.command for check in checks])
        for check in checks:
            _judge(check, results, plan.files_state)
    return checks


def texts(plan: Plan) -> set[str]:
    return {*plan.steps.exclude(verification="").values_list("verification", flat=True), *own(plan)}


def own(plan: Plan) -> list[str]:
    """The commands in a Markdown plan's section on verification."""
    if plan.checks is None and plan.from_markdown:
        return _read_from_stored(*plan.revisions.values_list("pk", "digest").get(number=plan.submitted_revision))
    return plan.checks or []


@lru_cache(maxsize=256)
def _read_from_stored(revision_id: int, digest: str) -> list[str]:
    """For a plan that was submitted before its checks were kept with it. A strike changes the digest."""
    return as_stored(read_plan(PlanRevision.objects.get(pk=revision_id).content["markdown"]))


def as_stored(read: ReadPlan) -> list[str]:
    return [mask_secrets(check) for check in read.checks]


def label(plan: Plan, step: PlanStep) -> str:
    """What stands behind a step at this moment."""
    if not step.verification.strip():
        return Evidence.REPORTED
    return next(check.evidence for check in of(plan) if step in check.steps)


def _results(plan: Plan, verifications: list[str]) -> dict[Command, list[Result]]:
    """In order, without those from between a `git stash` and its `pop`, which ran on other files."""
    wanted = commands.Wanted(verifications)
    kept: list[tuple[Command, Result]] = []
    stashes: list[int] = []
    for run in sorted(plan.command_runs.all(), key=lambda run: run.pk):
        in_line = wanted.in_line(run.command, run.folder, run.root)
        shown = frozenset(seen.command for seen in in_line if isinstance(seen, Seen) and seen.is_shown)
        for seen in in_line:
            if seen is Stash.PUSH:
                stashes.append(len(kept))
            elif seen is Stash.POP:
                del kept[stashes.pop() if stashes else len(kept) :]
            else:
                passed = run.succeeded if seen.is_shown else None
                # The state of the files is that at the end of the line.
                state = f"before {run.pk}" if passed and _are_changes(plan, seen.then_written) else run.files_state
                suspects = shown if passed is False else frozenset()
                kept.append((seen.command, Result(passed, seen.is_exact, run, state, suspects)))
    # If `a` passes by itself on the same files, the failure of `a && b` is b's.
    passes = {(command, result.files_state) for command, result in kept if result.passed}
    results: dict[Command, list[Result]] = defaultdict(list)
    for command, result in kept:
        suspects = frozenset(each for each in result.suspects if (each, result.files_state) not in passes)
        if command in suspects or not suspects:
            if result.passed is False and result.files_state.startswith(UNKNOWN_STATE):
                # It may have failed on the very files of an earlier pass.
                results[command] = [earlier for earlier in results[command] if not earlier.passed]
            results[command].append(result._replace(suspects=suspects or result.suspects))
    return results


def _are_changes(plan: Plan, paths: Sequence[str]) -> bool:
    keys = [path_key(path) for path in paths[:BATCH] if not is_outside(path)]
    return bool(keys) and plan.file_changes.filter(path_key__in=keys).exists()


def _judge(check: Check, results: dict[Command, list[Result]], files_state: str) -> None:
    own_commands = commands.commands_in(check.command)
    runs = [results.get(command, []) for command in own_commands]
    now = [_standing([result for result in each if result.files_state == files_state]) for each in runs]
    last = [result or _standing_earlier(each, files_state) for result, each in zip(now, runs, strict=True)]
    failures = [result for result in (*now, *last) if result and result.passed is False]
    certain = [result for result in failures if result.suspects.issubset(own_commands)]
    check.failure = next((result.run for result in certain or failures), None)
    if any(result in now for result in certain):
        check.evidence = Evidence.FAILED.value
    elif failures and not certain:
        check.is_in_doubt = True
    elif now and all(result and result.passed for result in now):
        check.evidence = Evidence.OBSERVED.value
    elif check.failure or (last and all(result and result.passed for result in last)):
        check.earlier = check.failure is None


def _standing(results: Sequence[Result]) -> Result | None:
    """The last, but a failure is not wiped out by a hidden result, a pass in another setting, or a vaguer failure."""
    standing = None
    for result in results:
        failed = standing and standing.passed is False
        if not (standing and failed and _says_less(result, standing)):
            standing = result
    return standing if standing and standing.passed is not None else None


def _says_less(result: Result, failure: Result) -> bool:
    return result.passed is None or (failure.is_exact and not result.is_exact) or result.suspects > failure.suspects


def _standing_earlier(results: list[Result], files_state: str) -> Result | None:
    shown = [result for result in results if result.passed is not None and result.files_state != files_state]
    return _standing([result for result in shown if result.files_state == shown[-1].files_state])
