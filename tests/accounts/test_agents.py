import pytest

from tests.support.callers import Caller
from tests.support.operating import last_event, tidepool
from tests.support.states import everything_stored
from workplans.models import Agent

pytestmark = pytest.mark.django_db


def test_an_agents_token_is_alone_on_stdout():
    added = tidepool("agent", "add", "bot_1", "--project", "web", "--strict")
    [token] = added.stdout.splitlines()
    assert not Caller(token).gate("write_file", path="a.py")["allow"]
    assert Agent.objects.get().project.name == "web"
    assert token not in repr(everything_stored())


@pytest.mark.parametrize("name", ["builder", "Builder", "", "a b", "a/b", "-a", "é", "a\n", "x" * 65, "a\udcff"])
def test_a_name_is_a_unique_slug(name, agent):
    before = everything_stored()
    refused = tidepool("agent", "add", "--project", "new", "--", name)
    assert (refused.exit_code, refused.stdout, len(refused.stderr.splitlines())) == (1, "", 1)
    assert everything_stored() == before


def test_rotating_keeps_the_agents_plan(agent):
    plan_id = agent.submit()
    rotated = Caller(tidepool("agent", "rotate", "builder").stdout.strip())
    assert last_event()[0] == "agent.token_rotated"
    assert agent.call("plan_status").status == 401
    assert rotated.call("plan_status")["plan"]["id"] == plan_id


def test_a_revoked_agent_comes_back_only_with_a_new_token(agent):
    assert tidepool("agent", "revoke", "builder").exit_code == 0
    assert agent.call("todo_read").status == 401
    assert "revoked" in tidepool("agent", "list").stdout
    Caller(tidepool("agent", "rotate", "builder").stdout.strip()).call("todo_read").ok()
    assert agent.call("todo_read").status == 401


def test_one_policy_changes_at_a_time(agent):
    tidepool("agent", "set", "builder", "--strict")
    tidepool("agent", "set", "builder", "--relay")
    before = {"strict": True, "relay": False, "plan_after": 0}
    assert last_event()[3] == {**before, "relay": True, "before": before}
    assert not agent.gate("write_file", path="a.py")["allow"]


@pytest.mark.parametrize("verb", ["rotate", "revoke"])
def test_an_unknown_agent_is_named(verb):
    refused = tidepool("agent", verb, "ghost")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "no agent named 'ghost'" in refused.stderr
