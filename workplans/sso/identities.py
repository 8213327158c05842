"""Which person an account at the provider is. Only its issuer and subject say so, never a name or an address."""

import itertools
import re
import unicodedata
from dataclasses import dataclass

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as BrowserSession
from django.utils import timezone

from workplans.accounts import access, first_admin, people
from workplans.events.actors import Actor, PersonActor, SystemActor
from workplans.events.log import record
from workplans.models import Identity
from workplans.sso import groups, invitations
from workplans.support.database import writing
from workplans.support.errors import Forbidden, WrongState

_VIA = "sso"
_SYSTEM = SystemActor(_VIA)
_NAME_CHARACTERS = 100


@dataclass(frozen=True)
class Claims:
    """What the provider vouches for. `names` are what a newcomer might be called, the best first."""

    issuer: str
    subject: str
    names: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    @property
    def username(self) -> str:
        """In ASCII, so that nobody can take a name that only looks like another's."""
        for name in self.names:
            plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
            if username := re.sub(r"[^\w@.+-]+", "-", plain).strip("-")[:_NAME_CHARACTERS]:
                return username
        return "person"


def sign_in(claims: Claims) -> User:
    """The person, who is added if they are new, with the roles that their groups give now."""
    grants = groups.grants_of(claims.groups)
    with writing(None):
        user = _holder(claims)
        if user is None:
            # The set-up link stops working once anyone exists, which would leave the server with no admin.
            if not User.objects.exists() and not groups.admin_group(grants):
                raise Forbidden("This server has no admin yet. Open the link that `tidepool serve` printed first.")
            _refuse_disabled_namesake(claims)
            user = people.add_person(_SYSTEM, _free_name(claims.username), None, project=None)
            _attach(_SYSTEM, user, claims)
        mapped = sorted({grant.group for grant in grants})
        record(PersonActor(user, _VIA), "person.signed_in", None, **_detail(user, claims), groups=mapped)
        groups.apply(_SYSTEM, user, grants)
    return user


def set_up(code: str, claims: Claims) -> User:
    """Sign in as the first admin."""
    with writing(None):
        _attach(_SYSTEM, first_admin.create(code, claims.username, None), claims)
        return sign_in(claims)


def link(user: User, claims: Claims) -> User:
    """Sign in as a person who exists. The caller has seen proof that the account is theirs."""
    with writing(None):
        holder = _holder(claims)
        user.refresh_from_db()
        if not user.is_active:
            raise _disabled(user)
        if holder != user:
            if invitations.is_linked(user):
                raise WrongState(f"{user} is already linked to another account. Ask an admin to unlink it first.")
            if holder:
                _retire(holder)
            unlink(_SYSTEM, user)  # from an earlier provider
            _attach(PersonActor(user, _VIA), user, claims)
        return sign_in(claims)


def unlink(actor: Actor, user: User) -> bool:
    """Also ends their sessions, and takes back what groups gave. False if they were not linked."""
    access.require_admin(actor)
    people.require_someone_else(actor, user)
    with writing(None):
        identity = Identity.objects.filter(user=user).first()
        if identity is None:
            return False
        if not identity.user.is_active:
            raise WrongState(f"{user} is disabled, and once unlinked could sign in as someone new. Enable them first.")
        groups.apply(actor, user, [])
        identity.delete()
        _end_sessions(user)
        record(actor, "person.unlinked", None, **_detail(user, identity))
    return True


def signed_in_with_password(user: User) -> None:
    """Takes back the roles that groups gave, because a password doesn't show that they are still in those groups."""
    groups.apply(_SYSTEM, user, [])


def _holder(claims: Claims) -> User | None:
    user = User.objects.filter(identity__issuer=claims.issuer, identity__subject=claims.subject).first()
    if user and not user.is_active:
        record(_SYSTEM, "sign_in.refused", None, **_detail(user, claims), reason="disabled")
        raise _disabled(user, on_record=True)
    return user


def _refuse_disabled_namesake(claims: Claims) -> None:
    """Someone who was disabled before they linked would otherwise come back as a newcomer, with their groups' roles."""
    disabled = User.objects.filter(username__in=people.spellings(claims.username), is_active=False)
    if user := disabled.exclude(identity__issuer=claims.issuer).first():
        record(_SYSTEM, "sign_in.refused", None, **_detail(user, claims), reason="has the name of a disabled person")
        advice = f"The account {user} is disabled. Ask an admin to enable it or, if it is not yours, for an invitation."
        raise Forbidden(advice, on_record=True)


def _disabled(user: User, on_record: bool = False) -> Forbidden:
    return Forbidden(f"The account {user} is disabled. Ask an admin to enable it.", on_record=on_record)


def _attach(actor: Actor, user: User, claims: Claims) -> None:
    Identity.objects.create(user=user, issuer=claims.issuer, subject=claims.subject)
    record(actor, "person.linked", None, **_detail(user, claims))


def _retire(spare: User) -> None:
    """Someone who signed in before they linked has a second account. It may go if no admin has given it anything."""
    has_role = groups.is_admin_by_hand(spare) or any(held.role_by_hand for held in spare.memberships.all())
    if has_role or spare.has_usable_password():
        raise WrongState(f"That account at the provider already signs in as {spare}. Ask an admin to unlink it first.")
    unlink(_SYSTEM, spare)
    people.set_active(_SYSTEM, spare, False)


def _free_name(name: str) -> str:
    candidates = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if not people.spellings(each))


def _end_sessions(user: User) -> None:
    sessions = BrowserSession.objects.filter(expire_date__gt=timezone.now())
    theirs = [each.pk for each in sessions.iterator() if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    sessions.filter(pk__in=theirs).delete()


def _detail(user: User, account: Claims | Identity) -> dict[str, str]:
    return {"person": user.username, "issuer": account.issuer, "subject": account.subject}
