from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandError

from workplans.accounts import people
from workplans.management.recording import saved_as
from workplans.support.errors import Refusal


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> str | None:
        if options["username"]:
            try:
                options["username"] = people.named(options["username"]).username
            except Refusal as refusal:
                raise CommandError(refusal.message) from None
        with saved_as("person.password_changed"):
            return super().handle(*args, **options)
