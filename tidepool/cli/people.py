"""`tidepool user`."""

import sys
from typing import TYPE_CHECKING

import click

from tidepool.cli.serverside import PROJECT_OR_NEW, Failure, database, read_secret, say
from tidepool.cli.terminal import print_table

if TYPE_CHECKING:
    from django.contrib.auth.models import User

_ROLES = ["viewer", "reviewer"]
_stdin_option = click.option("--password-stdin", is_flag=True, help="Read the password from the first line of stdin.")


@click.group()
def user() -> None:
    """Add people, and manage their roles, passwords and tokens."""


@user.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Sees and manages every project.")
@PROJECT_OR_NEW
@click.option("--role", type=click.Choice(_ROLES, case_sensitive=False), default="reviewer", show_default=True)
@_stdin_option
def add(name: str, admin: bool, project: str, role: str, password_stdin: bool) -> None:
    """Add a person. On a terminal it asks for their password."""
    with database() as operator:
        from django.conf import settings

        from workplans.accounts import people

        people.new_username(name)  # refused before any password is typed
        password = _read_password(password_stdin) if settings.TIDEPOOL_PASSWORD_SIGN_IN or password_stdin else None
        added = people.add_person(operator, name, password, admin=admin, project=project, role=role)
    say(f"Added {added}, {'an admin' if admin else f'a {role} in {project}'}.")
    if password is None and settings.TIDEPOOL_OIDC:
        say(f"They can't sign in yet: send them the link that `tidepool user invite {added}` prints.")
    elif password is None:
        say(f"They can't sign in until they have a password: run `tidepool user password {added}`.")


@user.command()
@click.argument("name")
@click.option("--label", default="", help="What the token is for.")
def token(name: str, label: str) -> None:
    """Print a new personal API token, which is shown only once."""
    with database() as operator:
        from workplans.accounts import people

        created = people.create_token(operator, people.named(name), label)
    click.echo(created)


@user.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke all of a person's API tokens."""
    with database() as operator:
        from workplans.accounts import people

        person = people.named(name)
        revoked = people.revoke_tokens(operator, person)
    say(f"Tokens of {person} revoked: {revoked}.")


@user.command("password")
@click.argument("name")
@_stdin_option
@click.option("--revoke-tokens/--keep-tokens", default=None, help="Their API tokens. A terminal asks; a script keeps.")
def reset_password(name: str, password_stdin: bool, revoke_tokens: bool | None) -> None:
    """Set a person's password, end their sessions and lift any sign-in lock."""
    with database() as operator:
        from workplans.accounts import people

        person = people.named(name)
        people.require_passwords()
        password = _read_password(password_stdin)
        if password is None:
            raise Failure("There is no terminal to ask for the password on. Pipe it in with --password-stdin.")
        if revoke_tokens is None and not password_stdin and people.tokens_living_on(person):
            revoke_tokens = click.confirm("Revoke their API tokens too? Otherwise they go on working.", err=True)
        about_tokens = people.set_password(operator, person, password, and_revoke_tokens=bool(revoke_tokens))
    if about_tokens and not revoke_tokens:
        about_tokens += f" To revoke, run `tidepool user revoke {person}`."
    say(f"Changed the password of {person}. {about_tokens}".strip())


@user.command()
@click.argument("name")
def invite(name: str) -> None:
    """Print a link that joins a person to their single sign-on account."""
    with database() as operator:
        _require_single_sign_on()
        from workplans.accounts import people
        from workplans.sso import invitations

        person = people.named(name)
        link = invitations.invite(operator, person)
    say(f"Send this only to {person}: whoever opens it first gets their account. It lasts three days.")
    click.echo(link)


@user.command()
@click.argument("name")
def unlink(name: str) -> None:
    """Part a person from their single sign-on account, and end their sessions."""
    with database() as operator:
        _require_single_sign_on()
        from workplans.accounts import people
        from workplans.sso import identities

        person = people.named(name)
        was_linked = identities.unlink(operator, person)
    say(f"Unlinked {person}." if was_linked else f"{person} was not linked.")


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice([*_ROLES, "none"], case_sensitive=False))
@PROJECT_OR_NEW
def set_role(name: str, role: str, project: str) -> None:
    """Set a person's role in a project; `none` takes them out of it."""
    with database() as operator:
        from workplans.accounts import people

        person = people.named(name)
        people.set_role(operator, person, project, None if role == "none" else role)
        say(f"{person}: {_standing(person)}.")


@user.command("admin")
@click.argument("name")
@click.option("--remove", is_flag=True, help="Leave them only their roles in projects.")
def set_admin(name: str, remove: bool) -> None:
    """Make a person an admin."""
    with database() as operator:
        from workplans.accounts import people

        person = people.named(name)
        people.set_admin(operator, person, not remove)
        say(f"{person}: {_standing(person)}.")


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Stop a person's sessions and tokens at once. The record still names them."""
    _set_active(name, False)


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Undo `disable`."""
    _set_active(name, True)


@user.command("list")
def list_people() -> None:
    """List the people and their roles."""
    with database():
        from django.contrib.auth.models import User

        everyone = User.objects.prefetch_related("memberships__project").order_by("username")
        print_table(["NAME", "ROLES"], ([person.username, _standing(person)] for person in everyone))


def _set_active(name: str, active: bool) -> None:
    with database() as operator:
        from workplans.accounts import people

        person = people.named(name)
        people.set_active(operator, person, active)
        say(f"{person}: {_standing(person)}.")


def _standing(person: "User") -> str:
    roles = [membership.description for membership in person.memberships.all()]
    flags = ["disabled"] * (not person.is_active) + ["admin"] * person.is_superuser
    return ", ".join(flags + roles) or "no role"


def _require_single_sign_on() -> None:
    from django.conf import settings

    if not settings.TIDEPOOL_OIDC:
        raise Failure("Single sign-on is not set up. Give this command the server's TIDEPOOL_OIDC_ variables.")


def _read_password(from_stdin: bool) -> str | None:
    """None if there is nobody to ask."""
    if from_stdin:
        return read_secret()
    if sys.stdin and sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return None
