"""Signing out is an event, which is what makes that browser's open streams end."""

from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_out
from django.dispatch import receiver
from django.http import HttpRequest

from workplans.events.actors import PersonActor
from workplans.events.log import record
from workplans.support.database import writing


@receiver(user_logged_out)
def record_sign_out(request: HttpRequest, user: User | None, **_: Any) -> None:
    if user is not None:
        with writing(None):
            request.session.delete()  # Django does so only after this signal, when the streams have already looked
            record(PersonActor(user, "web"), "person.signed_out", None, person=user.username)
