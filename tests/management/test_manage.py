import subprocess
import sys
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from tests.support.operating import last_event, tidepool
from tests.support.server import Server

MANAGE = [sys.executable, Path(__file__).parents[2] / "manage.py"]


def create_superuser(name):
    call_command("createsuperuser", "--noinput", username=name, email="a@example.com", verbosity=0)


def test_createsuperuser_is_on_the_record(db):
    create_superuser("root")
    assert last_event() == ("person.added", "system", "manage.py", {"person": "root", "admin": True})
    tidepool("user", "disable", "root")
    assert last_event()[:3] == ("person.disabled", "system", "cli")
    assert tidepool("audit", "verify").stdout == "The record is intact: 2 events checked.\n"


def test_createsuperuser_makes_no_look_alike(reviewer):
    with pytest.raises(CommandError, match="ana already exists"):
        create_superuser("Ana")


def test_nobody_is_added_without_their_event(db, monkeypatch):
    monkeypatch.setattr("workplans.management.recording.record", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        create_superuser("root")
    assert not User.objects.exists()


def test_changepassword_is_on_the_record(reviewer, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a new long password")
    call_command("changepassword", "ana")
    assert User.objects.get(username="ana").check_password("a new long password")
    assert last_event() == ("person.password_changed", "system", "manage.py", {"person": "ana"})


def test_collectstatic_writes_to_the_data_folder(tmp_path):
    server = Server(tmp_path, DATABASE_URL="")
    subprocess.run([*MANAGE, "collectstatic", "--noinput"], env=server.env, check=True)
    assert (server.data / "static/admin/css/base.css").is_file()


def test_the_test_command_runs_pytest(tmp_path):
    command = [*MANAGE, "test", f"{__file__}::test_createsuperuser_makes_no_look_alike"]
    ran = subprocess.run(command, env=Server(tmp_path, DATABASE_URL="").env, capture_output=True, text=True)
    assert (ran.returncode, "1 passed" in ran.stdout) == (0, True)
