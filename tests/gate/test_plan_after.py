import pytest

from tests.support.cast import new_agent
from tests.support.conversations import Conversation
from tests.support.operating import last_event, tidepool
from workplans.models import Agent


@pytest.fixture
def chat(db):
    return Conversation(new_agent("eager", plan_after=2), "one")


def test_a_further_file_needs_a_plan_until_the_next_prompt(chat):
    assert chat.write("a.py")["allow"] and chat.shell("echo x > b.py")["allow"]
    assert "plan_enter" in chat.write("c.py")["reason"]
    assert not chat.shell("touch c.py")["allow"]
    for verdict in (chat.write("./a.py"), chat.shell("pytest > /tmp/out.txt"), chat.write("/home/dev/notes.txt")):
        assert verdict["allow"]
    assert Conversation(chat.agent, "two").write("c.py")["allow"]
    chat.report("prompt")
    assert chat.write("c.py")["allow"]


def test_one_call_cannot_go_past_the_limit_and_a_refused_one_uses_none_of_it(chat):
    assert not chat.shell("touch a b c")["allow"]
    assert chat.shell("touch d e")["allow"]


def test_folders_are_not_files(chat):
    assert chat.shell("mkdir -p a b/c d && touch a/x b/c/y")["allow"]


def test_a_plan_lifts_it(chat, reviewer):
    chat.shell("touch a b")
    reviewer.decide(chat.submit(), "approve").ok()
    assert chat.shell("touch c d e")["allow"]


def test_it_is_off_unless_it_is_set(agent):
    assert agent.gate("run_command", command="touch a b c d e f g")["allow"]
    tidepool("agent", "add", "plain")
    tidepool("agent", "add", "limited", "--plan-after", 5)
    assert "plan after 3" in tidepool("agent", "set", "builder", "--plan-after", 3).output
    assert last_event()[3]["before"]["plan_after"] == 0
    assert tidepool("agent", "set", "builder", "--plan-after", -1).exit_code == 2
    assert dict(Agent.objects.values_list("name", "plan_after")) == {"builder": 3, "plain": 0, "limited": 5}
