"""People and agents for tests that run in this process."""

from django.contrib.auth.models import User

from tests.support.callers import PASSWORD, Caller
from workplans.accounts import tokens
from workplans.accounts.agents import add_agent
from workplans.events.actors import SystemActor
from workplans.models import Project


def new_agent(name, **options):
    _, token = add_agent(SystemActor("cli"), name, **options)
    return Caller(token, name)


def new_person(name, role="reviewer", project="default", admin=False):
    """A Caller with the person's token. Its `user` is for `client.force_login`."""
    user = User.objects.create_user(name, password=PASSWORD, is_staff=admin, is_superuser=admin)
    if not admin:
        user.memberships.create(project=Project.objects.get_or_create(name=project)[0], role=role)
    token = tokens.new_token(tokens.PERSON_PREFIX)
    user.tokens.create(digest=tokens.digest(token), hint=token[:8])
    caller = Caller(token, name)
    caller.user = user
    return caller
