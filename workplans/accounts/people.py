"""Adding people, and changing their roles, passwords and tokens. Nobody is ever deleted: the record names them."""

from collections.abc import Iterator
from contextlib import contextmanager

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.template.defaultfilters import pluralize
from django.utils import timezone

from workplans.accounts import access, names, projects, tickets, tokens
from workplans.accounts.tickets import Ticket
from workplans.events.actors import Actor, PersonActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.models import Identity, Membership
from workplans.support.database import writing
from workplans.support.errors import Forbidden, Invalid, NotFound, WrongState
from workplans.support.text import shortened, storable

_HINT_CHARACTERS = 8


def add_person(
    actor: Actor,
    username: str,
    password: str | None,
    *,
    admin: bool = False,
    project: str | None = projects.DEFAULT,
    role: str = Membership.Role.REVIEWER,
) -> User:
    """With no password they can't sign in until they are given one. With no project they have no role yet."""
    access.require_admin(actor)
    username = new_username(username)
    hashed = make_password(None) if password is None else hash_password(password)
    with writing(None):
        user = User.objects.create(username=new_username(username), password=hashed, is_staff=admin, is_superuser=admin)
        record(actor, "person.added", None, person=username, admin=admin)
        if project is not None:
            set_role(actor, user, project, role)
    return user


def new_username(name: str) -> str:
    """The name as the sign-in form will normalise it, if it is valid and free."""
    username = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise Invalid.at({"username": "Use 1 to 150 letters, digits and @ . + - _, with no spaces."}) from None
    if taken := spellings(username):
        raise Invalid.at({"username": f"A person named {taken[0]} already exists."})
    return username


def named(name: str) -> User:
    """Letter case is ignored, except between stored people whose names differ in nothing else."""
    exact, found = User.normalize_username(name), spellings(name)
    if not found:
        raise NotFound(f"There is no person named {shortened(storable(name), 150)!r}. See `tidepool user list`.")
    if len(found) > 1 and exact not in found:
        raise Invalid(f"{' and '.join(found)} are different people. Type the name exactly.")
    return User.objects.get(username=exact if exact in found else found[0])


def spellings(name: str) -> list[str]:
    """The stored names that differ from it in case at most. Not `iexact`, which on SQLite knows only A to Z."""
    wanted = names.caseless(name)
    return sorted(each for each in User.objects.values_list("username", flat=True) if names.caseless(each) == wanted)


def set_role(actor: Actor, user: User, project: str, role: str | None, *, group: str = "") -> None:
    """None takes them out of the project. With no `group` it is given by hand, and outlasts any group's."""
    access.require_admin(actor)
    if role is not None and role not in Membership.Role.values:
        raise Invalid.at({"role": "Must be viewer or reviewer."})
    with writing(None):
        held = user.memberships.filter(project__name__iexact=storable(project)).first()
        before = held.role if held else None
        if (role, group) == (before, held.group if held else ""):
            return
        home = projects.named(actor, project)
        if role is None:
            user.memberships.filter(project=home).delete()
        else:
            beneath = held.role_by_hand if held and group else ""
            given = {"role": role, "group": group, "role_without_group": beneath}
            user.memberships.update_or_create(project=home, defaults=given)
        detail = {"person": user.username, "project": home.name, "role": role, "before": before}
        record(actor, "person.role_changed", None, **detail, **_through(group))


def set_admin(actor: Actor, user: User, admin: bool, *, group: str = "") -> None:
    with _changing_standing(actor, user, keeps_access=admin):
        group_changed = Identity.objects.filter(user=user).exclude(admin_group=group).update(admin_group=group)
        if group_changed or (user.is_superuser, user.is_staff) != (admin, admin):
            user.is_superuser = user.is_staff = admin
            user.save(update_fields=["is_superuser", "is_staff"])
            action = "person.made_admin" if admin else "person.admin_removed"
            record(actor, action, None, person=user.username, **_through(group))


def _through(group: str) -> dict[str, str]:
    return {"group": group} if group else {}


def set_active(actor: Actor, user: User, active: bool) -> None:
    """A disabled person's sessions and tokens stop working at once."""
    with _changing_standing(actor, user, keeps_access=active):
        if user.is_active != active:
            user.is_active = active
            user.save(update_fields=["is_active"])
            record(actor, "person.enabled" if active else "person.disabled", None, person=user.username)


@contextmanager
def _changing_standing(actor: Actor, user: User, *, keeps_access: bool) -> Iterator[None]:
    access.require_admin(actor)
    if not keeps_access:
        require_someone_else(actor, user)
    with writing(None):
        user.refresh_from_db()
        yield


def set_password(actor: Actor, user: User, password: str, *, and_revoke_tokens: bool = False) -> str:
    """Lifts any sign-in lock, and ends all their sessions. A page keeps its own with `update_session_auth_hash`.

    Returns what to tell the person about the tokens, if there were any.
    """
    _require_self_or_admin(actor, user)
    user.password = hash_password(password)
    with writing(None):
        user.save(update_fields=["password"])
        AccessAttempt.objects.filter(username=user.username).delete()
        record(actor, "person.password_changed", None, person=user.username)
        if and_revoke_tokens and (revoked := revoke_tokens(actor, user)):
            return f"{revoked} API {pluralize(revoked, 'token was,tokens were')} revoked."
    return tokens_living_on(user)


def tokens_living_on(user: User) -> str:
    count = user.tokens.filter(revoked_at=None).count()
    working = pluralize(count, "token still works,tokens still work")
    return f"{count} API {working}: a new password stops no token." if count else ""


class HashedPassword(str):
    """Checked and hashed already, by a door that will hold the write lock when it calls a rule."""


def hash_password(password: str) -> HashedPassword:
    """Slow by design, so it is called before the write lock is taken."""
    if isinstance(password, HashedPassword):
        return password
    require_passwords()
    check_password_strength(password)
    return HashedPassword(make_password(password))


def require_passwords() -> None:
    if not settings.TIDEPOOL_PASSWORD_SIGN_IN:
        raise Forbidden("Passwords are switched off on this server. Use single sign-on.")


def check_password_strength(password: str) -> None:
    if password != storable(password):
        raise Invalid.at({"password": "Has characters that can't be typed. Is it UTF-8?"})
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid.at({"password": " ".join(error.messages)}) from None


def unlock(actor: Actor, failures: AccessAttempt) -> None:
    """Forget one name's failed sign-ins from one address."""
    access.require_admin(actor)
    with writing(None):
        failures.delete()
        # A name that is nobody's may be a password typed in the wrong box, and the record is for ever.
        person = User.objects.filter(username=failures.username).values_list("username", flat=True).first()
        record(actor, "sign_in.unlocked", None, person=person, address=failures.ip_address)


def create_token(actor: Actor, user: User, label: str = "", ticket: Ticket | None = None) -> str:
    _require_self_or_admin(actor, user)
    label = names.label(label)
    require_enabled(user)
    token = tokens.new_token(tokens.PERSON_PREFIX, ticket, user.username)
    with writing(None):
        if made := user.tokens.filter(digest=tokens.digest(token)).first():
            if made.revoked_at or not tickets.may_show_again(made.created_at):
                raise WrongState("This form has made its token already, which can't be shown again.")
            return token
        stored = user.tokens.create(label=label, digest=tokens.digest(token), hint=token[:_HINT_CHARACTERS])
        known_by = {"token": fingerprint(stored.digest), "hint": fingerprint(stored.hint)}
        record(actor, "token.created", None, person=user.username, id=stored.pk, label=label, **known_by)
    return token


def revoke_token(actor: Actor, user: User, token_id: int) -> None:
    _require_self_or_admin(actor, user)
    with writing(None):
        token = user.tokens.filter(pk=token_id).first()
        if token is None:
            raise NotFound(f"{user} has no token {token_id}. Check the id.")
        if token.revoked_at is None:
            token.revoked_at = timezone.now()
            token.save(update_fields=["revoked_at"])
            record(actor, "token.revoked", None, person=user.username, id=token.pk, label=token.label)


def revoke_tokens(actor: Actor, user: User) -> int:
    """All of theirs. Returns how many."""
    _require_self_or_admin(actor, user)
    with writing(None):
        working = list(user.tokens.filter(revoked_at=None).values_list("pk", flat=True))
        for token_id in working:
            revoke_token(actor, user, token_id)
    return len(working)


def require_enabled(user: User) -> None:
    if not user.is_active:
        raise WrongState(f"{user} is disabled. Run `tidepool user enable {user}` first.")


def require_someone_else(actor: Actor, user: User) -> None:
    if _is_self(actor, user):
        raise Forbidden("You can't take away your own access. Ask another admin to do it.")


def _require_self_or_admin(actor: Actor, user: User) -> None:
    if not _is_self(actor, user):
        access.require_admin(actor)


def _is_self(actor: Actor, user: User) -> bool:
    return isinstance(actor, PersonActor) and actor.user.pk == user.pk
