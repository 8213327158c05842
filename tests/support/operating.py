"""Running the server-side commands in this process, on the test database."""

import os
from unittest import mock

from click.testing import CliRunner

from tidepool.cli.agents import agent
from tidepool.cli.audit import audit
from tidepool.cli.notify import notify
from tidepool.cli.people import user
from tidepool.cli.protect import protect
from workplans.events.actors import SystemActor
from workplans.models import Event

OPERATOR = SystemActor("cli")
_COMMANDS = {command.name: command for command in (agent, audit, notify, protect, user)}


def tidepool(command, *arguments, input=None):
    with mock.patch.dict(os.environ):
        return CliRunner().invoke(_COMMANDS[command], list(map(str, arguments)), input, catch_exceptions=False)


def last_event():
    event = Event.objects.latest("pk")
    return event.action, event.actor, event.via, event.data
