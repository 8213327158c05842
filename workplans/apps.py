from importlib import import_module

from django.apps import AppConfig


class WorkplansConfig(AppConfig):
    name = "workplans"
    verbose_name = "Tidepool"

    def ready(self) -> None:
        import_module("workplans.accounts.sign_out")  # connects its receiver
