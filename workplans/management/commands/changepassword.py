import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandError

from workplans.accounts import people
from workplans.management.recording import saved_as
from workplans.support.errors import Refusal


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> str:
        try:
            person = people.named(options["username"] or getpass.getuser())
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        with saved_as("person.password_changed"):
            changed = super().handle(*args, **{**options, "username": person.username})
        if living_on := people.tokens_living_on(person):
            return f"{changed}. {living_on} To revoke, run `tidepool user revoke {person}`."
        return str(changed)
