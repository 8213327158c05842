"""A project is created the first time that its name is used."""

from workplans.accounts import access, names
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Project
from workplans.support.database import writing

DEFAULT = "default"


def named(actor: Actor, name: str) -> Project:
    """Find or create it. Letter case is ignored, so that `Web` and `web` can't become two projects."""
    access.require_admin(actor)
    check_name(name)
    with writing(None):
        project = Project.objects.filter(name__iexact=name).first()
        if project is None:
            project = Project.objects.create(name=name)
            record(actor, "project.added", None, project=name, id=project.pk)
    return project


def check_name(name: str) -> None:
    names.check_slug(name, "project")
