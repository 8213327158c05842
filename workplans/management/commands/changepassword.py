from typing import Any

from django.contrib.auth.management.commands import changepassword

from workplans.management.recording import saved_as


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> str | None:
        with saved_as("person.password_changed"):
            return super().handle(*args, **options)
