"""Projects come to be when they are first named."""

from workplans.accounts import access, names
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Project
from workplans.support.database import writing

DEFAULT = "default"


def named(actor: Actor, name: str) -> Project:
    """Letter case aside, so that a slip of the shift key doesn't split a team in two."""
    access.require_admin(actor)
    check_name(name)
    with writing(None):
        project = Project.objects.filter(name__iexact=name).first()
        if project is None:
            project = Project.objects.create(name=name)
            record(actor, "project.added", None, project=name)
    return project


def check_name(name: str) -> None:
    names.check_slug(name, "project")
