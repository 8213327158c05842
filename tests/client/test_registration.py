import os
from unittest import mock

import pytest

from tests.support.callers import Caller
from tests.support.server import free_port
from tidepool.client.registration import register_agent
from tidepool.protocol.failures import ClientError


@pytest.fixture(autouse=True)
def on_the_servers_machine(server):
    with mock.patch.dict(os.environ, server.env, clear=True):
        yield


def test_a_taken_name_gets_a_suffix_and_its_owner_keeps_their_token(server, live_agent):
    token = register_agent(live_agent.name, server.url)
    live_agent.call("plan_enter", goal="Only mine").ok()
    assert Caller(token, url=server.url).call("plan_status").ok()["plan"] is None


def test_the_users_own_project_is_not_mistaken_for_tidepools(server, project, tmp_path, monkeypatch):
    (tmp_path / "click.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
    os.environ.setdefault("DATABASE_URL", f"postgres://shop@127.0.0.1:{free_port()}/shop")
    Caller(register_agent(project, server.url), url=server.url).call("todo_read").ok()


def test_no_data_folder_is_made_on_a_machine_with_no_server(server, tmp_path):
    os.environ["TIDEPOOL_DATA"] = str(tmp_path / "data")
    with pytest.raises(ClientError, match="tidepool agent add shop"):
        register_agent("shop", server.url)
    with pytest.raises(ClientError, match="No server is running"):
        register_agent("shop", f"http://127.0.0.1:{free_port()}")
    assert not (tmp_path / "data").exists()


def test_a_server_with_another_data_folder_is_explained(server, tmp_path):
    server.run("agent", "add", "first", TIDEPOOL_DATA=str(tmp_path), DATABASE_URL="").check_returncode()
    os.environ["TIDEPOOL_DATA"] = str(tmp_path)
    with pytest.raises(ClientError, match="doesn't keep its data in"):
        register_agent("shop", server.url)
