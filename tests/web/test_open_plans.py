import pytest

from tests.browser.scenes import small_plan, todos
from tests.support.cast import new_agent
from workplans.events.actors import PersonActor
from workplans.models import Agent, Checkout, Plan
from workplans.web import queue
from workplans.web import todo_lists as todo_reports
from workplans.web.plan import overlap


def overlaps(key):
    plan = Plan.objects.get(key=key)
    return [found.plan.key for found in overlap.of(plan, [file.path for file in plan.files.all()])]


def touching(agent, path):
    return agent.submit(small_plan("One file.", ("Change it", path)))


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("api/app.py", "./api/app.py", True),
        ("api/v1/app.py", "api/", True),
        ("api/app.py", "api/*.py", True),
        ("api/*.py", "api/", True),
        ("api/app.py", ".", True),
        ("api/app.py", "api/limits.py", False),
        ("api/app.py", "api/*.js", False),
        ("api", "api2/app.py", False),
    ],
)
def test_overlap_is_seen_from_both_sides(agent, other_agent, one, other, meet):
    first, second = touching(agent, one), touching(other_agent, other)
    assert (overlaps(first), overlaps(second)) == (([second], [first]) if meet else ([], []))


def test_ended_plans_and_other_projects_do_not_overlap(agent, other_agent, reviewer):
    reviewer.decide(touching(other_agent, "a.py"), "reject").ok()
    touching(new_agent("far", project="elsewhere"), "a.py")
    assert overlaps(touching(agent, "a.py")) == []


@pytest.mark.parametrize(
    ("is_same_agent", "machine", "root", "repository", "meet"),
    [
        (False, "laptop", "/code/blog", "", False),
        (False, "laptop", "/code/blog", "b" * 40, False),
        (False, "laptop", "/code/shop-clone", "a" * 40, True),
        (False, "laptop", "/code/shop", "", True),
        (False, "a colleague's", "/src/shop", "", True),
        (True, "laptop", "/code/shop-worktree", "", True),
    ],
)
def test_two_repositories_on_a_machine_share_no_file(
    agent, other_agent, is_same_agent, machine, root, repository, meet
):
    readme = small_plan("One file.", ("Change it", "README.md"))
    ours, theirs = agent.submit(readme), (agent if is_same_agent else other_agent).submit(readme, session="other")
    for key, *place in ((ours, "laptop", "/code/shop", "a" * 40), (theirs, machine, root, repository)):
        Plan.objects.filter(key=key).update(machine=place[0], root=place[1])
        Checkout.objects.create(plan=Plan.objects.get(key=key), repository=place[2])
    assert (overlaps(ours), overlaps(theirs)) == (([theirs], [ours]) if meet else ([], []))


def test_the_queue_has_all_that_waits_longest_first(agent, reviewer):
    keys = {name: agent.submit(session=name) for name in ("changing", "paused", "waiting", "running", "rejected")}
    for name in ("changing", "paused", "running"):
        reviewer.decide(keys[name], "approve").ok()
    reviewer.decide(keys["rejected"], "reject").ok()
    reviewer.decide(keys["paused"], "pause").ok()
    agent.call("plan_modify", step_id=1, reason="Slow", new_description="Faster", session="changing").ok()
    found = queue.of(PersonActor(reviewer.user, "web"))
    waiting = [(entry.plan.key, entry.files, entry.modifications) for entry in found.mine.entries]
    assert waiting == [(keys["waiting"], 3, 0), (keys["paused"], 3, 0), (keys["changing"], 3, 1)]
    assert [plan.key for plan in found.working] == [keys["running"]]


def test_a_long_list_is_cut_round_the_item_in_progress(agent):
    agent.call("todo_write", todos=todos(50, *(f"Item {number}" for number in range(100)))).ok()
    [cut] = todo_reports.of(list(Agent.objects.all()), most=5)
    assert [todo["content"] for todo in cut.shown] == [f"Item {number}" for number in range(49, 54)]
    assert (cut.done, cut.hidden) == (50, 95)
