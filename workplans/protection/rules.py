"""A project's rules: adding and removing them, and finding those that cover a path."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from tidepool.protocol import limits
from workplans.accounts import access, people
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Project, ProtectedPath
from workplans.support.database import writing
from workplans.support.errors import Invalid
from workplans.support.paths import MOST_CHOICES, Patterns, expanded, is_outside, normalised
from workplans.support.text import storable

MOST_APPROVERS = 20


def of(project_id: int) -> list[ProtectedPath]:
    return list(ProtectedPath.objects.filter(project=project_id))


def covering(rules: Iterable[ProtectedPath], path: str) -> list[ProtectedPath]:
    """Those that protect this file, which is given from the checkout's root."""
    return [rule for rule in rules if protects(rule.pattern, path)]


def protects(pattern: str, path: str) -> bool:
    """Letter case is ignored, since on macOS and Windows another spelling is the same file."""
    return _matcher(pattern).covers(normalised(path).casefold())


@lru_cache(maxsize=1024)
def _matcher(pattern: str) -> Patterns:
    return Patterns([pattern.casefold()])


def add(actor: Actor, project: Project, glob: str, approvers: int = 1, names: Iterable[str] = ()) -> ProtectedPath:
    """It replaces the project's rule for the same pattern, if there is one."""
    access.require_admin(actor)
    pattern = read(glob)
    named = sorted({people.named(name).username for name in names})
    check_approvers(approvers, len(named))
    with writing(None):
        rule = find(project, pattern) or ProtectedPath(project=project, pattern=pattern)
        if not rule.pk or (rule.approvers, rule.people) != (approvers, named):
            rule.approvers, rule.people = approvers, named
            rule.save()
            detail = {"pattern": rule.pattern, "approvers": approvers, "people": named}
            record(actor, "path.protected", None, project=project.name, **detail)
    return rule


def remove(actor: Actor, project: Project, glob: str) -> None:
    access.require_admin(actor)
    with writing(None):
        if not (rule := find(project, glob)):
            raise Invalid(f"{project.name} has no rule for that pattern. `tidepool protect list` shows its rules.")
        rule.delete()
        record(actor, "path.unprotected", None, project=project.name, pattern=rule.pattern)


def find(project: Project, glob: str) -> ProtectedPath | None:
    """The rule for this very pattern, however it is spelled."""
    with suppress(Invalid):
        glob = read(glob)
    return next((rule for rule in of(project.pk) if rule.pattern.casefold() == glob.casefold()), None)


def read(glob: str) -> str:
    """A pattern's standard spelling. One that would silently protect nothing is refused."""
    text = storable(glob).strip()
    pattern = normalised(text)
    if not (text and len(pattern) <= limits.ID_CHARACTERS and text.isprintable()):
        problem = f"Must be one line, of at most {limits.ID_CHARACTERS} characters."
    elif is_outside(pattern):
        problem = "Give it from the checkout's root, with no leading / or .., as in `infra/`."
    elif pattern.startswith("!"):
        problem = "A rule can't make an exception with `!`. Protect the narrower paths instead."
    elif not 0 < len(expanded(pattern, 2**12)) <= MOST_CHOICES:
        problem = f"Its braces may stand for at most {MOST_CHOICES} patterns."
    else:
        return pattern
    raise Invalid.at({"pattern": problem})


def check_approvers(approvers: int, named: int) -> None:
    if not 1 <= approvers <= MOST_APPROVERS:
        raise Invalid.at({"approvers": f"Must be from 1 to {MOST_APPROVERS}."})
    if 0 < named < approvers:
        raise Invalid.at({"approvers": f"{approvers} different people can't come from a list of {named}."})
