"""The link with which someone who can't use a password takes up their account.

It is Django's token for a password reset, under another salt: it lasts three days, or until they next sign in.
"""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from workplans.accounts import access, people
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Identity
from workplans.support.database import writing
from workplans.support.errors import NotFound, WrongState


class _Tokens(PasswordResetTokenGenerator):
    key_salt = "tidepool.invitation"


def invite(actor: Actor, user: User) -> str:
    access.require_admin(actor)
    with writing(None):
        user.refresh_from_db()
        people.require_enabled(user)
        if is_linked(user):
            raise WrongState(f"{user} is already linked. Run `tidepool user unlink {user}` first.")
        record(actor, "person.invited", None, person=user.username)
    return f"{settings.TIDEPOOL_URL}{reverse('sso-invitation', args=[user.pk, _Tokens().make_token(user)])}"


def invited(user_id: int, token: str) -> User:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or is_linked(user) or not _Tokens().check_token(user, token):
        raise NotFound("This invitation is wrong, has expired or has been used. Sign in, or ask an admin for another.")
    return user


def is_linked(user: User) -> bool:
    return Identity.objects.filter(user=user, issuer=settings.TIDEPOOL_OIDC.issuer).exists()
