"""People and agents for tests that run in this process."""

from tests.support.callers import PASSWORD, Caller
from workplans.accounts import people
from workplans.accounts.agents import add_agent
from workplans.events.actors import SystemActor


def new_agent(name, **options):
    _, token = add_agent(SystemActor("cli"), name, **options)
    return Caller(token, name)


def new_person(name, role="reviewer", project="default", admin=False):
    """A Caller with the person's token. Its `user` is for `client.force_login`."""
    user = people.add_person(SystemActor("cli"), name, None, admin=admin, project=None if admin else project, role=role)
    user.set_password(PASSWORD)  # not through the rule, which takes time to judge its strength
    user.save(update_fields=["password"])
    caller = Caller(people.create_token(SystemActor("cli"), user), name)
    caller.user = user
    return caller
