"""Who sees what, and who may act on it. An outsider gets "not found"; a member without the right, "forbidden"."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User

from workplans.events.actors import Actor, AgentActor, PersonActor
from workplans.models import Agent, Membership, Plan, Project
from workplans.models.accounts import project_ids
from workplans.models.plans import PlanQuerySet
from workplans.support.database import writing
from workplans.support.errors import Forbidden, Invalid, NotFound
from workplans.support.text import shortened, storable


def plans_for(actor: PersonActor | AgentActor) -> PlanQuerySet:
    if isinstance(actor, AgentActor):
        return Plan.objects.filter(agent=actor.agent)
    return Plan.objects.visible_to(actor.user)


def get_plan(actor: PersonActor | AgentActor, key: str) -> Plan:
    plan = plans_for(actor).select_related("agent", "project", "decision").filter(key=storable(key)).first()
    if plan is None:
        raise NotFound(f"You have no plan with the id {shortened(key, 40)!r}. Check the id.")
    return plan


def get_agent(actor: PersonActor, name: str) -> Agent:
    agent = Agent.objects.visible_to(actor.user).select_related("project").filter(name=storable(name)).first()
    if agent is None:
        raise NotFound(f"Your projects have no agent named {shortened(name, 64)!r}. Check the name.")
    return agent


def has_role(user: User) -> bool:
    return user.is_superuser or user.memberships.exists()


def get_project(actor: PersonActor | AgentActor, name: str) -> Project:
    """With no name, the only one that the actor sees."""
    ids = [actor.agent.project_id] if isinstance(actor, AgentActor) else project_ids(actor.user)
    projects = (Project.objects.all() if ids is None else Project.objects.filter(pk__in=ids)).order_by("name")
    found = list(projects.filter(name=storable(name)) if name else projects)
    if not found:
        which = f"no project named {shortened(name, 64)!r}" if name else "no project"
        raise NotFound(f"This token sees {which}. Ask an admin for a role in it.")
    if len(found) > 1:
        names = shortened(", ".join(project.name for project in found))
        raise Invalid.at({"project": f"Required, since this token sees several: {names}."})
    return found[0]


def can_review(user: User, project_id: int) -> bool:
    reviewed = project_ids(user, Membership.Role.REVIEWER)
    return reviewed is None or project_id in reviewed


def require_reviewer(actor: PersonActor, project_id: int) -> None:
    if not can_review(actor.user, project_id):
        raise Forbidden("Only a reviewer of this project can do that. Ask an admin for the role.")


def require_admin(actor: Actor) -> None:
    """Whoever runs a command on the server's machine counts as one."""
    if isinstance(actor, AgentActor) or (isinstance(actor, PersonActor) and not actor.user.is_superuser):
        raise Forbidden("Only an admin can do that. Ask one to do it for you.")


@contextmanager
def reviewing(actor: PersonActor, plan_key: str) -> Iterator[Plan]:
    """Check the reviewer's right, start the transaction, and yield the plan as read inside it."""
    plan = get_plan(actor, plan_key)
    require_reviewer(actor, plan.project_id)
    with writing(plan.agent_id):
        yield get_plan(actor, plan_key)
