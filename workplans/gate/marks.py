"""Letting an admin mark a tool that the gate doesn't know as read-only."""

from tidepool.protocol import limits
from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.events.log import record
from workplans.models import Project
from workplans.support.database import writing
from workplans.support.errors import Invalid
from workplans.support.text import storable


def mark_read_only(actor: PersonActor, project: Project, tool: str) -> None:
    access.require_admin(actor)
    if not tool.strip() or len(tool) > limits.ID_CHARACTERS:
        raise Invalid.at({"tool": f"Must be a tool's name, of at most {limits.ID_CHARACTERS} characters."})
    with writing(None):
        mark, created = project.read_only_tools.get_or_create(name=storable(tool))
        if created:
            record(actor, "tool.marked_read_only", None, project=project.name, tool=mark.name)


def unmark_read_only(actor: PersonActor, project: Project, tool: str) -> None:
    access.require_admin(actor)
    with writing(None):
        removed, _ = project.read_only_tools.filter(name=storable(tool)).delete()
        if removed:
            record(actor, "tool.unmarked_read_only", None, project=project.name, tool=tool)
