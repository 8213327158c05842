"""`tidepool try` and the project's own list, at the gate."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.cast import new_agent
from tests.support.conversations import Conversation
from workplans.events.actors import PersonActor, SystemActor
from workplans.gate import allowing
from workplans.models import Event, Project
from workplans.support.errors import Forbidden, Invalid

EXPLORING = json.loads((Path(__file__).parents[1] / "shell/cases/exploring.json").read_text(encoding="utf-8"))
PROGRAM = "/opt/ana's tools/bin/tidepool"


@pytest.fixture
def held(agent):
    conversation = Conversation(agent, "one", program=PROGRAM)
    conversation.call("plan_enter", goal="Explore").ok()
    return conversation


def allow(pattern):
    return allowing.add(SystemActor("cli"), Project.objects.get(name="default"), pattern)


def passing(conversation, lines, **origin):
    return [line for line in lines if conversation.shell(line, **origin)["allow"]]


def test_try_passes_and_what_stands_outside_it_is_judged(held):
    passes = [
        "tidepool try -- pytest -q 2>&1 | tail -5",
        "cd api && CI=1 timeout 60 tidepool try -- PATH=bin sh -c 'rm -r src; make > out.txt'",
        "tidepool try -- python - <<'EOF'\nopen('a', 'w')\nEOF",
        'tidepool try -- pytest "$(cat name.txt)"',
        f"{shlex.quote(PROGRAM)} try -- npm test",
    ]
    refused = [
        "tidepool try -- pytest > out.txt",
        "tidepool try -- echo $(rm a)",
        "tidepool try -- true && pytest",
        "tidepool try -- echo a | tee a",
        "PATH=. tidepool try -- true",
        "PYTHONPATH=. tidepool try -- true",
        f"LD_PRELOAD=a.so {shlex.quote(PROGRAM)} try -- true",
        "./tidepool try -- true",
        "bin/tidepool try -- true",
        "python -m tidepool try -- true",
        "tidepool() { true; }; tidepool try -- true",
        "tidepool $WHAT -- true",
        f"{shlex.quote(PROGRAM)} allow add 'flask routes *'",
    ]
    assert passing(held, passes + refused) == passes


def test_in_powershell_it_is_passed_and_offered_except_on_windows(held):
    spelling = "& '/opt/ana''s tools/bin/tidepool' try --"
    assert spelling in held.shell("pytest", shell="powershell")["reason"]
    lines = ["tidepool try -- pytest", f"{spelling} pytest", "tidepool try -- pytest > a"]
    assert passing(held, lines, shell="powershell") == lines[:2]
    windows = {"shell": "powershell", "cwd": "C:\\app", "root": "C:\\app"}
    assert "no sandbox on Windows" in held.shell(lines[0], **windows)["reason"]
    reason = held.shell("flask routes", **windows)["reason"]
    assert "try --" not in reason and "allow `flask routes *`" in reason


def test_every_refused_reader_names_a_way_on_that_passes(held):
    spelling = f"{shlex.quote(PROGRAM)} try --"
    refused = {line: verdict["reason"] for line in EXPLORING["readers"] if not (verdict := held.shell(line))["allow"]}
    assert refused
    for line, reason in refused.items():
        assert spelling in reason and "have an admin allow" in reason, line
        assert held.shell(f"{spelling} bash -c {shlex.quote(line)}")["allow"], line
    assert "try --" not in held.shell("rm a")["reason"]
    assert spelling in held.report("start")["briefing"]


def test_what_runs_inside_is_no_write(agent, reviewer):
    line = f"{shlex.quote(PROGRAM)} try -- sed -i s/a/b/ api/app.py b.py c.py"
    owner = Conversation(agent, "owner", program=PROGRAM)
    plan_id = owner.submit()
    assert Conversation(agent, "other", program=PROGRAM).shell(line)["allow"]
    owner.report("ran", command=line, succeeded=True)
    assert reviewer.get(f"plans/{plan_id}")["deviations"] == []
    assert Conversation(new_agent("few", plan_after=1), "one", program=PROGRAM).shell(line)["allow"]
    strict = Conversation(new_agent("careful", strict=True), "one", program=PROGRAM)
    assert strict.shell(line)["allow"]
    reviewer.decide(strict.submit(), "approve").ok()
    assert strict.shell(line)["writes"] == []


def test_a_pattern_is_matched_on_the_parsed_command(held):
    for pattern in ("flask  routes *", "uv run alembic current", "./manage.py showmigrations *", "git remote show *"):
        allow(pattern)
    passes = ["flask routes", "cd api && timeout 5 flask 'routes' -s $X | head", "uv run alembic current"]
    refused = [
        *("flask routes > a", "flask routes; rm a", "flask routes $(rm a)", "PATH=. flask routes", "./flask routes"),
        *("flask routes-x", "flask $X", "flask db upgrade", "uv run alembic current -v"),
        "flask routes ~/.config/tidepool/connections.json",
    ]
    assert passing(held, passes + refused) == passes
    elsewhere = Conversation(new_agent("far", project="elsewhere", strict=True), "one")
    assert not elsewhere.shell("flask routes")["allow"]


def test_a_wildcard_covers_no_shell_or_write_tool(held, agent):
    allow("mcp__desk__*")
    tools = ["mcp__desk__get_issue", "mcp__desk__write_file", "mcp__desk__execute_command", "mcp__other__get_issue"]
    assert [tool for tool in tools if agent.gate(tool, "one")["allow"]] == tools[:1]


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "",
            "*",
            "* *",
            "Bash",
            "bash",
            "B*",
            "Wri*",
            "Edit",
            "mcp__*",
            "m*",
            "*_get",
            "mcp__x__run_command",
            "a" * 999,
        ),
        *(
            "bash *",
            "/bin/sh -c *",
            "zsh -lc *",
            "env *",
            "env A=b *",
            "sudo *",
            "sudo flask routes",
            "xargs *",
            "eval *",
        ),
        *(
            "timeout 5 *",
            "python *",
            "python3.15 -c *",
            "python -m *",
            "node -e *",
            "uv run *",
            "uv run python *",
            "npx *",
        ),
        *(
            "npm run *",
            "npm *",
            "git *",
            "git -C a *",
            "make *",
            "docker exec a *",
            "ssh host *",
            "pwsh -c *",
            "setsid *",
        ),
        *(
            "rm *",
            "git push *",
            "sed *",
            "psql *",
            "tidepool user *",
            "flask * routes",
            "flask routes > a",
            "a b; c",
            "a $B *",
        ),
        *("A=b flask routes", "flask 'routes", "a\0b"),
    ],
)
def test_what_is_never_allowed(agent, pattern):
    with pytest.raises(Invalid):
        allow(pattern)


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("flask routes --sort rule | head", "flask routes *"),
        ("flask --app shop routes", "flask --app shop routes"),
        ("uv run alembic current", "uv run alembic current *"),
        ("python manage.py showmigrations shop", "python manage.py showmigrations *"),
        ("bash -c 'flask routes'", "flask routes *"),
        ("python -c 'print(1)'", ""),
        ("flask routes > a", ""),
        ("rm a", ""),
    ],
)
def test_one_click_adds_the_pattern_that_is_shown(held, admin, line, pattern, client):
    plan_id = held.shell(line)["plan"]["id"]
    client.force_login(admin.user)
    page = client.get(f"/plans/{plan_id}/").text
    assert (">Allow</button>" in page) == (f"If <code>{pattern}</code> changes nothing" in page) == bool(pattern)
    if pattern:
        assert "is now allowed" in client.post(f"/plans/{plan_id}/allow/", {"pattern": pattern}, follow=True).text
        assert held.shell(line)["allow"]


def test_only_an_admin_changes_the_list_and_it_is_on_the_record(held, reviewer, admin):
    project = Project.objects.get(name="default")
    for change in (allowing.add, allowing.remove):
        with pytest.raises(Forbidden):
            change(PersonActor(reviewer.user, "web"), project, "flask routes *")
        change(PersonActor(admin.user, "web"), project, "flask 'routes' *")
    assert not held.shell("flask routes")["allow"]
    events = Event.objects.filter(action__startswith="pattern.").order_by("pk")
    assert [(event.action, event.data["pattern"]) for event in events] == [
        ("pattern.allowed", "flask routes *"),
        ("pattern.removed", "flask routes *"),
    ]
