import os
import re
from unittest import mock

import pytest

from tidepool.connect.settings import settings_for, user_files
from tidepool.hooks.clients import adapter_for
from tidepool.protocol import toolnames
from tidepool.protocol.clients import NAMES, OWN_TOOLS, Description, describe
from workplans.api.tools import TOOLS

every_client = pytest.mark.parametrize("name", NAMES)


def test_the_server_has_exactly_the_tools_that_the_hook_knows():
    assert sorted(TOOLS) == sorted(OWN_TOOLS)


def test_no_two_clients_use_one_name_for_different_kinds_of_tool():
    tools = toolnames.ANY_CLIENT
    names = [*tools.reads, *tools.writes, *tools.patches, *tools.shells, *set(tools.harmless)]
    assert len(names) == len(set(names))


@every_client
def test_a_description_has_no_misspelled_field_or_event(name):
    client = describe(name)
    assert {field for field in vars(type(client)) if not field.startswith("_")} <= set(vars(Description))
    assert {*client.matchers, *client.hook_options} <= set(client.events)


@every_client
def test_its_adapter_reads_its_probe_as_a_call_of_tidepools_own(name):
    client = describe(name)
    adapter = adapter_for(name, client.probe)
    assert (adapter.kind, client.own_tool(adapter.tool)) == ("before", "plan_status")
    assert toolnames.ANY_CLIENT.own_tool(adapter.tool) == "plan_status"


@every_client
def test_the_hook_runs_after_every_tool_that_writes_a_file(name):
    client = describe(name)
    matchers = client.spooled.values() if client.events else [""]
    for tool, fields in (client.writes | client.patches).items():
        assert not fields or any(re.search(matcher, tool) for matcher in matchers)


@every_client
def test_the_gate_guards_every_file_that_connect_writes(name, tmp_path):
    with mock.patch.dict(os.environ, {"HOME": str(tmp_path)}, clear=True):
        settings = settings_for(name, *user_files(name))
    for setting in settings:
        assert any(f"/{ending}/" in f"{setting.document.path.as_posix()}/" for ending in toolnames.HOOK_SETTINGS)
