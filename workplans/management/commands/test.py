import subprocess
import sys

from django.core.management import BaseCommand


class Command(BaseCommand):
    """The tests are pytest's, so Django's own command would find none and report success."""

    def run_from_argv(self, argv: list[str]) -> None:
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *argv[2:]]))
