"""Putting Django's own commands for people on the record."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db.models.signals import post_save, pre_save

from workplans.accounts import people
from workplans.events.actors import SystemActor
from workplans.events.log import record
from workplans.support.database import writing
from workplans.support.errors import Forbidden, Invalid


@contextmanager
def saved_as(action: str, **detail: Any) -> Iterator[None]:
    """Record the user that a command saves. The transaction starts at that save, so no prompt holds the lock."""
    try:
        people.require_passwords()
    except Forbidden as refusal:
        raise CommandError(refusal.message) from None
    with ExitStack() as stack:

        def before(instance: User, **_: Any) -> None:
            stack.enter_context(writing(None))
            if instance.pk is None:
                try:
                    people.new_username(instance.username)
                except Invalid as refusal:
                    raise CommandError(refusal.message) from None

        def after(instance: User, **_: Any) -> None:
            record(SystemActor("manage.py"), action, None, person=instance.username, **detail)

        for signal, receiver in ((pre_save, before), (post_save, after)):
            signal.connect(receiver, User)
            stack.callback(signal.disconnect, receiver, User)
        yield
