from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from workplans.management.recording import saved_as


class Command(createsuperuser.Command):
    def handle(self, *args: Any, **options: Any) -> str | None:
        with saved_as("person.added", admin=True):
            return super().handle(*args, **options)
