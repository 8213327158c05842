from pathlib import PureWindowsPath

from django.db import models

from tidepool.protocol import clients


class InTerminal(models.Model):
    """What tells a person which terminal this is, as its hook last said."""

    client = models.CharField(max_length=32, blank=True)
    branch = models.TextField(blank=True)
    root: "models.TextField[str, str]"

    class Meta:
        abstract = True

    @property
    def client_title(self) -> str:
        return clients.describe(self.client).title if self.client in clients.NAMES else self.client

    @property
    def worktree(self) -> str:
        """Its branch, or with none checked out, its checkout's folder. Either kind of slash may part the path."""
        return self.branch or PureWindowsPath(self.root).name

    @property
    def place(self) -> list[str]:
        return [name for name in (self.client_title, self.worktree) if name]
