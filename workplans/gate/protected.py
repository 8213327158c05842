"""Refusing a write to one of the project's protected paths, unless an approved plan allows it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from workplans.gate import executing
from workplans.gate.calls import Call, Kind
from workplans.models import Plan, ProtectedPath, Session
from workplans.plans.clearance import Clearance
from workplans.protection import overlap, rules
from workplans.sessions.standing import Standing
from workplans.shell import own_patterns, why_not_read_only
from workplans.shell.effects import Run
from workplans.shell.programs import base_name
from workplans.support.paths import Workspace, folders_of, is_glob, is_outside
from workplans.support.text import shortened

_CHECKOUTS_KNOWN_FOR = timedelta(days=30)


class Hit(NamedTuple):
    """A protected path that a call would change."""

    rule: ProtectedPath
    shown: str
    """From the root of the checkout that it is in."""
    wanted: list[str]
    """An approved plan must cover one of these."""


def objection(standing: Standing, call: Call) -> str | None:
    """For a session that may write."""
    if not (standing.rules and call.paths_written):
        return None
    own_root = call.root or standing.session.root or call.checkout
    clearances = [
        Clearance(plan, own_root, lambda names: call.relinked(names, own_root).values()) for plan in standing.plans
    ]
    for hit in _hits(standing, call, own_root):
        if not any(each.allows(path, hit.rule) for each in clearances for path in hit.wanted):
            return _reason(hit, standing.plan, any(each.names(path) for each in clearances for path in hit.wanted))
    return None


def should_watch(standing: Standing, call: Call) -> bool:
    """Whether the hook should compare the protected files round this call. Under a plan, its diff shows them."""
    if not (standing.rules and call.kind is Kind.SHELL) or standing.plan or standing.is_held:
        return False
    runs = [run.words for effects in call.effects for run in effects if isinstance(run, Run)]
    if runs and all(base_name(words[0]) in ("git", "cd") and not {"apply", "am"} & set(words) for words in runs):
        return False  # what a pull or a switch of branch brings in is not the agent's work
    pairs = zip(call.commands, call.effects, strict=True)
    return any(why_not_read_only(command, effects, own_patterns(call.program)) for command, effects in pairs)


def _hits(standing: Standing, call: Call, own_root: str) -> Iterator[Hit]:
    found = standing.rules
    # A rule's own path may lead through a link, and then it protects what is behind that too.
    behind = call.relinked([rule.pattern for rule in found], own_root)
    own = Workspace(own_root)
    patterns = [(rule, rule.pattern) for rule in found]
    patterns += [(rule, own.locate(behind[rule.pattern])) for rule in found if rule.pattern in behind]
    roots = dict.fromkeys([own_root, *_other_checkouts(standing, call, own_root)])
    for written, meant in call.meanings.items():
        if call.tools.is_plan_file(meant):
            continue
        is_wide = call.kind is Kind.SHELL and (written in call.paths_removed or is_glob(written))
        spellings = dict.fromkeys([meant, call.workspace.absolute(written)])
        for root, path in ((root, _inside(root, spelling)) for root in roots for spelling in spellings):
            wanted = [own.locate(meant)] if root == own_root else [own.locate(meant), path]
            for rule, pattern in patterns:
                if rules.protects(pattern, path):
                    yield Hit(rule, path, wanted)
                elif is_wide and overlap.holds(path, pattern):  # as in `rm -r infra` and `sed -i … infra/*.tf`
                    yield Hit(rule, path, [*wanted, pattern])


def _inside(root: str, path: str) -> str:
    """From the root, whatever the case of its letters. A folder above the root holds all of it."""
    folder = f"{root.rstrip('/')}/".casefold()
    if root and folder.startswith(f"{path.rstrip('/')}/".casefold()):
        return "."
    return path.split("/", folder.count("/"))[-1] if root and path.casefold().startswith(folder) else path


def _other_checkouts(standing: Standing, call: Call, own_root: str) -> list[str]:
    """The project's worktrees that the call reaches into: those that its hook names, or that sessions work in."""
    folders = folders_of([f"{path}/" for path in call.files_written]) - {own_root}
    sessions = Session.objects.filter(
        agent__project=standing.agent.project_id,
        seen_at__gt=timezone.now() - _CHECKOUTS_KNOWN_FOR,
        machine=call.machine,
        root__in=sorted(folders, key=len)[:500],
    )
    # Without a hook, a session's root may be no more than the subfolder of its first call.
    seen = [
        root
        for root, client in sessions.values_list("root", "client").distinct()
        if client or is_outside(_inside(own_root, root)) or own_root.startswith(f"{root}/")
    ]
    return [*map(call.workspace.absolute, call.checkouts), *seen]


def _reason(hit: Hit, plan: Plan | None, is_named: bool) -> str:
    shown, pattern = shortened(hit.shown), hit.rule.pattern
    what = "is protected" if rules.protects(pattern, hit.shown) else "would reach files that are protected"
    rule = (
        f"`{shown}` {what} by this project's rule for `{pattern}`: only a plan approved by {hit.rule.demand} "
        "may change it. Don't change it in any other way."
    )
    if plan is None:
        return f"{rule} Call plan_enter, then plan_exit with a plan that names it."
    gap = "The plan names it, but was not approved in that way." if is_named else "The plan doesn't name it."
    return f"{rule} {gap} {executing.how_to_ask(plan)} Plan: {plan.url}"
