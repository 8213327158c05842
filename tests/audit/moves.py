"""Everything that people and agents can do, as moves that may come in any order. Many are then refused."""

import random
from contextlib import suppress
from types import SimpleNamespace
from unittest import mock

from django.contrib.auth.models import User
from django.test import override_settings

from tests.support.callers import PLAN
from tests.support.cast import new_agent, new_person
from tests.support.delivering import ROOT, edit, restored
from tests.support.operating import OPERATOR
from workplans.accounts import agents, people
from workplans.alerts import destinations
from workplans.delivery import retention, trying
from workplans.events.actors import PersonActor
from workplans.gate import allowing
from workplans.models import Agent, Comment, Destination, Deviation, Identity, Plan, Project, Question, Session
from workplans.plans import expiry
from workplans.protection import rules
from workplans.sso import identities
from workplans.sso.config import Grant
from workplans.storage import leftovers
from workplans.striking import strike
from workplans.support.errors import Refusal
from workplans.todos import lists

MARKDOWN = "# Tidy up\n\n1. Change `api/app.py`\n2. Change `api/limits.py`\n\n## Verification\n\n`pytest -q`\n"
# The first is in all that anyone says. The others are in plans, patches and checks.
SECRETS = ("s3cr3t-w0rd", "token bucket", "import os", "Add the bucket", "pytest -q")
GROUPS = ("leads", "devs", "all")
FILES = ("api/limits.py", "api/app.py", "stray.py", "docs/a.md")


class Team:
    """Each public method is a move. It is made by `agent`, in `session`, or by a person about that session's plan."""

    def __init__(self, seed=0):
        self.random = random.Random(seed)
        self.agents = [new_agent("builder", relay=True), new_agent("stranger", plan_after=3)]
        self.ana, self.bo = new_person("ana"), new_person("bo")
        new_person("cy")
        self.agent, self.session = self.agents[0], "one"

    def _pick(self, *choices):
        return self.random.choice(choices)

    def _words(self):
        return f"Words “{self.random.randrange(1000)}” {SECRETS[0]}\n<b>"

    def _call(self, tool, **arguments):
        return _unbroken(self.agent.call(tool, session=self.session, **arguments))

    def _report(self, event, **fields):
        origin = {"session": self.session, "root": ROOT, "cwd": ROOT, "client": "claude", "machine": "desk"}
        return _unbroken(self.agent.post("hook", {"event": event, **origin, **fields}))

    def _plan(self):
        session = Session.objects.filter(agent__name=self.agent.name, key=self.session).first()
        return (session and session.plan) or Plan.objects.last() or Plan(pk=0, key="none")

    def _post(self, path, body, by=None):
        return _unbroken((by or self.ana).post(path, body))

    def _decide(self, decision, by=None):
        plan = self._plan()
        body = {"decision": decision, "revision": plan.revision, "note": self._words()}
        self._post(f"plans/{plan.key}/decision", body | {"digest": plan.file_changes.current().digest()}, by)

    def _last(self, rows):
        return rows.values_list("pk", flat=True).order_by("pk").last() or 0

    # Sessions

    def start(self):
        self._report("start", branch=self._pick("main", "fix"))

    def clear(self):
        earlier, self.session = self.session, f"later-{self.random.randrange(4)}"
        self._report("start", continues=earlier)

    def clear_unsaid(self):
        self.session = f"unsaid-{self.random.randrange(1000)}"
        self._report("start", cleared=True)

    def end(self):
        self._report("end")

    def prompt(self):
        self._report("prompt", markdown=self._pick("", MARKDOWN))

    def keep_prompt(self):
        self._report("state", prompt=self._words(), prompt_seconds_ago=600)

    def write_todos(self):
        keys = self.random.sample("abcde", 3)
        todos = [{"id": key, "content": f"Do {key}", "status": self._pick("pending", "completed")} for key in keys]
        self._call("todo_write", todos=todos)

    def write_native_todos(self):
        self._report("todos", todos=[{"content": self._words(), "status": "pending"}], subagent=self._pick("", "sub"))

    def change_task(self):
        self._report("task", id=self._pick("1", "2"), content="A task", status=self._pick("pending", "deleted"))

    def add_todo(self):
        lists.add(PersonActor(self.ana.user, "web"), self.agent.name, self._words())

    # Planning

    def enter(self):
        self._call("plan_enter", goal=self._pick("Limit the rate", "Tidy up"), scope=self._pick("api/", "docs/"))

    def submit(self):
        self._call("plan_exit", plan={**PLAN, "summary": self._words()})

    def submit_markdown(self):
        self._report("plan", markdown=MARKDOWN)

    def join(self):
        self._call("plan_status", plan_id=getattr(Plan.objects.open().first(), "key", ""))

    def hand_over(self):
        self._post(f"plans/{self._plan().key}/hand-over", {"agent": self._pick("builder", "stranger")})

    def collect(self):
        self._call("plan_status")

    def try_command(self):
        self._report("ran", command="tidepool try -- pytest -q", succeeded=self._pick(True, False), verdict="passed")

    def edit_plan(self):
        plan = self._plan()
        edited = {**PLAN, "summary": self._words(), "steps": PLAN["steps"][:2]}
        self._post(f"plans/{plan.key}/revisions", {"revision": plan.revision, "plan": edited})

    # Decisions

    def approve(self):
        self._decide("approve")

    def approve_too(self):
        self._decide("approve", self.bo)

    def relay(self):
        self._call(self._pick("plan_approve", "plan_reject"), revision=self._plan().revision, user_said="Do so")

    def request_changes(self):
        self._decide("request_changes")

    def stop(self):
        self._decide(self._pick("reject", "cancel"))

    def pause(self):
        self._decide("pause")

    def resume(self):
        self._decide("resume")

    def accept(self):
        self._decide("accept")

    def send_back(self):
        self._decide("send_back")

    # Messages

    def comment(self):
        place = self._pick({}, {"step_id": 1}, {"quote": "token bucket"}, {"ask": True})
        self._post(f"plans/{self._plan().key}/comments", {"text": self._words(), **place})

    def comment_on_code(self):
        self._post(f"plans/{self._plan().key}/comments", {"text": self._words(), "path": FILES[0], "line": 2})

    def change_comment(self):
        path = f"plans/{self._plan().key}/comments/{self._last(Comment.objects)}"
        _unbroken(self.ana.request(self._pick("PATCH", "DELETE"), path, b'{"text": "On second thoughts"}'))

    def reply(self):
        self._call("plan_reply", comment_id=self._last(self._plan().comments), text=self._words())

    def ask(self):
        self._call("plan_ask", question=self._words(), options=["Yes", "No"])

    def show_dialog(self):
        asked = [{"text": self._words(), "options": ["A"]}]
        kind = self._pick("question", "permission")
        self._report("dialog", dialog={"id": self._words(), "kind": kind, "questions": asked, "answerable": True})

    def answer(self):
        self._post(f"questions/{self._last(Question.objects.open())}/answer", {"text": self._words()})

    def dismiss(self):
        self._post(f"questions/{self._last(Question.objects.open())}/dismiss", {})

    # Work

    def ask_the_gate(self):
        call = {"tool": "write_file", "input": {"path": self._pick(*FILES)}, "call": self._pick("", "a call")}
        _unbroken(self.agent.post("gate", {**call, "session": self.session, "cwd": ROOT}))

    def change_files(self):
        files = [edit(path, f"limit = {self.random.randrange(9)}") for path in (FILES[0], self._pick(*FILES[1:]))]
        self._report("changed", files=files, base=self._pick("aa", "bb"), reset=self._pick(True, False))

    def change_through_links(self):
        links = {f"{ROOT}/{path}": "" for path in (*FILES, "docs")} | {f"{ROOT}/docs": f"{ROOT}/manual"}
        self._report("changed", files=[edit("manual/a.md")], links=links)

    def change_elsewhere(self):
        self._report("changed", files=[edit(FILES[0])], folder="/work/other", missing=self._pick([], ["Git failed."]))

    def restore_file(self):
        self._report("changed", files=[restored(self._pick(*FILES))], all_ended=True)

    def write_file(self):
        self._report("wrote", paths=[self._pick(*FILES)], verdict=self._pick("passed", "passed", "refused"))

    def post_diff(self):
        diff = f"--- a/stray.py\n+++ b/stray.py\n@@ -1 +1 @@\n-a\n+{self.random.randrange(9)}\n"
        _unbroken(self.agent.post(f"plans/{self._plan().key}/changes", {"diff": diff}))

    def disturb(self):
        self._report("disturbed", plan_id=self._plan().key, disturbed=[{"path": FILES[0]}])

    def run_check(self):
        self._report("ran", command="pytest -q", succeeded=self._pick(True, False), verdict="passed")

    def run_other_command(self):
        self._report("ran", command=self._pick("git stash", "make"), succeeded=True, verdict="passed")

    def modify(self):
        change = {"new_description": self._words(), "new_files": [self._pick(*FILES)]}
        self._call("plan_modify", step_id=self._pick(2, 2, 3), reason=self._words(), **change)

    def decide_modification(self):
        body = {"decision": self._pick("approve", "approve", "reject"), "note": self._words()}
        self._post(
            f"deviations/{self._last(Deviation.objects.pending())}/decision", body, self._pick(self.ana, self.bo)
        )

    def complete_step(self):
        step = self._plan().steps.filter(status="pending").first()
        self._call("plan_step_complete", step_id=step.number if step else 1, verification_result=self._words())

    def complete(self):
        self._call("plan_complete", summary=self._words(), deviations=[self._pick("Renamed it.", "Moved it.")])

    # Admins, and the server itself

    def set_policies(self):
        agent = Agent.objects.get(name=self.agent.name)
        agents.set_policies(OPERATOR, agent, strict=self._pick(True, False, False), plan_after=self._pick(0, 2))

    def rotate(self):
        agent = Agent.objects.get(name=self.agent.name)
        agents.revoke(OPERATOR, agent)
        self.agent.token = agents.rotate_token(OPERATOR, agent)

    def change_person(self):
        user = User.objects.get(username="cy")
        people.set_role(OPERATOR, user, self._pick("default", "other"), self._pick("viewer", "reviewer", None))
        people.set_admin(OPERATOR, user, self._pick(True, False))
        people.set_active(OPERATOR, user, self._pick(True, False))
        people.revoke_token(OPERATOR, user, self._last(user.tokens))

    def sign_on(self):
        grants = [Grant("leads", "admin"), Grant("devs", "reviewer", "default"), Grant("all", "viewer", "other")]
        claims = identities.Claims("https://id.example.com", "dee", ("dee",), tuple(self.random.sample(GROUPS, 2)))
        with override_settings(TIDEPOOL_OIDC=SimpleNamespace(grants=grants)):
            user = identities.sign_in(claims)
        if self._pick(True, False):
            people.set_role(OPERATOR, user, "default", "viewer")

    def unlink(self):
        if identity := Identity.objects.first():
            identities.unlink(OPERATOR, identity.user)

    def allow(self):
        allowing.add(OPERATOR, Project.objects.get(name="default"), self._pick("flask routes *", "mcp__docs__*"))

    def disallow(self):
        with suppress(Refusal):
            allowing.remove(OPERATOR, Project.objects.get(name="default"), "flask routes *")

    def protect(self):
        project = Project.objects.get(name="default")
        rules.add(OPERATOR, project, "api/", 2, self._pick([], ["ana", "bo"]))
        expiry.set_limit(OPERATOR, project, self._pick(60, 90))

    def unprotect(self):
        with suppress(Refusal):
            rules.remove(OPERATOR, Project.objects.get(name="default"), "api/")

    def add_destination(self):
        destinations.add(OPERATOR, f"json://127.0.0.1:9/{self.random.randrange(3)}", "other", "Chat")

    def remove_destination(self):
        if destination := Destination.objects.first():
            destinations.remove(OPERATOR, destination)

    def strike(self):
        with suppress(Refusal), mock.patch.object(leftovers, "clear"):  # it can't run in a test's transaction
            strike.strike(OPERATOR, self._pick(*SECRETS), "It leaked.")

    def let_time_pass(self):
        with override_settings(TIDEPOOL_PATCH_DAYS=0):
            retention.delete_old_patches()
            trying.outline_old_runs()


def _unbroken(answer):
    assert answer.status < 500, answer.body
    return answer


MOVES = [name for name in vars(Team) if not name.startswith("_")]
# Moves that carry a plan forward. With only the others, a walk would seldom get past approval.
FORWARD = {
    "planning": ["submit"],
    "awaiting_approval": ["approve", "approve_too"],
    "executing": ["change_files", "complete_step", "modify", "decide_modification", "run_check", "complete"],
    "paused": ["resume"],
    "completed": ["send_back", "accept", "enter"],
}


def step(team):
    """One move, at random. Returns its name."""
    if team.random.random() < 0.1:
        team.agent, team.session = team.random.choice(team.agents), team.random.choice(["one", "two", ""])
    plan = team._plan()
    move = team.random.choice(FORWARD.get(plan.pk and plan.status, ["enter"]) if team.random.random() < 0.3 else MOVES)
    getattr(team, move)()
    return move
