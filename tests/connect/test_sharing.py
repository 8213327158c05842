"""Code leaves the machine only by choice."""

import json

import pytest

from tests.connect.test_commands import Machine
from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook
from tests.support.working import Work
from tidepool.cli.connect import _default_url
from tidepool.hooks import credentials
from tidepool.protocol.addresses import DEFAULT_URL


@pytest.fixture
def machine(tmp_path, live_agent, server):
    """The server's own."""
    machine = Machine(tmp_path, live_agent)
    machine.env |= {name: server.env.get(name, "") for name in ("TIDEPOOL_DATA", "DATABASE_URL")}
    machine.file = machine.home / ".config/tidepool/connections.json"
    return machine


def shares(machine, *options, **env):
    ran = machine.run("connect", "claude", *options, **env)
    assert ran.returncode == 0, ran.stderr
    saved = json.loads(machine.file.read_text())[str(machine.project)]["share_code"]
    assert ("Code is shared" if saved else "Code stays on this machine") in ran.stdout
    return saved


def test_registering_the_agent_here_shares_until_the_user_says_no(machine, server):
    assert shares(machine, "--url", server.url) and shares(machine)
    assert not shares(machine, "--no-share-code")
    assert not shares(machine, "--agent", "registered-again")


def test_the_default_goes_with_the_agent_and_not_with_the_address(machine, server, tmp_path, monkeypatch):
    assert shares(machine, "--url", server.url)
    monkeypatch.setenv("TIDEPOOL_TOKEN", machine.agent.token)
    assert not credentials.shares_code(json.loads(machine.file.read_text())[str(machine.project)])
    elsewhere = {"TIDEPOOL_TOKEN": machine.agent.token, "TIDEPOOL_DATA": str(tmp_path / "none")}
    assert not shares(machine, **elsewhere) and not shares(machine)


def test_with_a_token_it_takes_the_option_which_holds_for_that_server(machine, server):
    assert not shares(machine, "--url", server.url, TIDEPOOL_TOKEN=machine.agent.token) and not shares(machine)
    assert shares(machine, "--share-code") and shares(machine)
    assert not shares(
        machine, "--url", server.url.replace("127.0.0.1", "localhost"), TIDEPOOL_TOKEN=machine.agent.token
    )


@pytest.mark.parametrize("is_here", [True, False])
def test_an_earlier_connection_shares_once_repeated_if_its_agent_is_here(machine, tmp_path, is_here):
    earlier = {"url": machine.agent.url, "token": machine.agent.token, "clients": {"claude": []}}
    machine.write({machine.file: json.dumps({str(machine.project): earlier})})
    shared = shares(machine, **({} if is_here else {"TIDEPOOL_DATA": str(tmp_path / "none")}))
    assert shared == (is_here and not machine.env["DATABASE_URL"])  # PostgreSQL may be on another machine


def test_disconnecting_deletes_that_repositorys_snapshots(machine, live_reviewer, tmp_path):
    work = Work(Hook("claude", machine.project, machine.home, machine.agent, "one"), live_reviewer)
    machine.connect("claude")
    assert work.run("echo x > c.py") == {"c.py": "+x"}
    machine.project = new_checkout(tmp_path / "other")
    machine.connect("claude")
    machine.project = work.hook.project
    assert work.stored()
    (released := work.config / "memory/plan-0123456789abcdef/objects").mkdir(parents=True)
    machine.run("disconnect", "claude")
    assert machine.file.exists() and work.stored() == [] and not released.parent.exists()


def test_a_token_of_this_machines_server_needs_no_address(server, live_agent, monkeypatch):
    monkeypatch.setenv("TIDEPOOL_DATA", server.env["TIDEPOOL_DATA"])
    monkeypatch.delenv("TIDEPOOL_TOKEN", raising=False)
    on_sqlite = not server.env.get("DATABASE_URL")  # PostgreSQL may be on another machine
    assert _default_url(live_agent.token) == (server.url if on_sqlite else DEFAULT_URL)
    assert _default_url("tpa_of_another_server") == DEFAULT_URL
