"""A team's work, stored through the commands, API, pages and hook of the release. Change it only to store more."""

from tests.support.callers import PASSWORD, PLAN, Caller
from tests.support.hooks import refusal
from tests.support.states import STATUSES, plan_in
from tests.support.visitors import signed_in
from tests.upgrade.installing import Machine, printed

AWKWARD = 'tab\t, back\\slash \\N, "quotes", <b>, =1+1, \r\n, ünï 🐚'
MARKDOWN = "# Cache the tides\n\n## Steps\n\n1. Add `tides/cache.py`\n2. Use it in `tides/app.py`\n"
MARKED_TOOL = "mcp__docs__ponder"


class Team:
    """`plans` has each plan's id under the name of its session."""

    def __init__(self, server, folder, environments, alerts_url):
        self.server, self.plans = server, {}
        self._add_accounts(alerts_url)
        self.machines = {
            name: Machine(folder / name, environment, self._agent(name)) for name, environment in environments.items()
        }
        self._store_every_status()
        self._store_revisions()
        self._store_modifications()
        for name, machine in self.machines.items():
            self._work_with_the_hook(name, machine)
        self._store_the_rest()

    def run(self, *arguments, **options):
        return printed(self.server.run(*arguments, **options))

    def _agent(self, name, *options):
        return Caller(self.run("agent", "add", name, *options).strip(), name, self.server.url)

    def _person(self, name, *options):
        self.run("user", "add", name, "--password-stdin", *options, input=PASSWORD)
        return Caller(self.run("user", "token", name).strip(), name, self.server.url)

    def _add_accounts(self, alerts_url):
        self.admin = self._person("root", "--admin")
        self.reviewer = self._person("ana")
        self.viewer = self._person("vik", "--role", "viewer", "--project", "vault")
        self.builder = self._agent("builder")
        self.strict = self._agent("careful", "--strict", "--project", "vault")
        self.run("notify", "add", alerts_url, "--label", "Team chat")
        self.browser = signed_in(self.server, "root")

    def _store_every_status(self):
        for status in STATUSES:
            plan = self.plans[status] = plan_in(status, self.builder, self.reviewer, session=status)
            if status in ("awaiting_approval", "executing", "paused"):
                self.reviewer.post(f"plans/{plan}/comments", {"text": f"On {status}: {AWKWARD}", "step_id": 2}).ok()

    def _store_revisions(self):
        plan = self.plans["revised"] = self.builder.submit(MARKDOWN, AWKWARD, session="revised")
        for revision in (1, 2):
            comments = [{"text": f"Too vague, take {revision}.", "quote": "Use it", "step_id": 2}]
            self.reviewer.decide(plan, "request_changes", revision, note=AWKWARD, comments=comments).ok()
            self.builder.call("plan_exit", markdown=f"{MARKDOWN}3. Test it, take {revision}\n", session="revised").ok()

    def _store_modifications(self):
        session = {"session": "modified"}
        plan = self.plans["modified"] = self.builder.submit({**PLAN, "summary": AWKWARD}, **session)
        self.reviewer.decide(plan, "approve", note="Keep the old flag.").ok()
        for step, decision in enumerate(("approve", "reject", None), 1):
            change = {"reason": AWKWARD, "new_description": f"Another way {step}", "new_files": [f"other{step}.py"]}
            asked = self.builder.call("plan_modify", step_id=step, **change, **session)["plan"]["modifications"]
            [self.pending] = [change["id"] for change in asked if change["status"] == "pending"]
            if decision:
                self.reviewer.post(f"deviations/{self.pending}/decision", {"decision": decision, "note": "Why?"}).ok()

    def _work_with_the_hook(self, name, machine):
        working, held = machine.hook(f"{name}-working"), machine.hook(f"{name}-held")
        steps = [{"description": "Edit a", "files": ["a.py"], "verification": "grep -q third a.py"}, *PLAN["steps"][1:]]
        plan = self.plans[working.session] = machine.agent.submit({**PLAN, "steps": steps}, session=working.session)
        self.reviewer.decide(plan, "approve").ok()
        for command in ("grep -q third a.py", "echo third >> a.py", "echo 1 > unplanned.txt", "grep -q third a.py"):
            working.shell(command)
        working.call("plan_step_complete", step_id=1, verification_result="Found it.")
        finished = machine.hook(f"{name}-finished")
        markdown = "# Note it\n\n## Steps\n\n1. Add `note.txt`\n\n## Verification\n\n`test -s note.txt`\n"
        plan = self.plans[finished.session] = machine.agent.submit(markdown, session=finished.session)
        self.reviewer.decide(plan, "approve").ok()
        finished.shell("echo 1 > note.txt")
        finished.call("plan_step_complete", step_id=1, verification_result="It is there.")
        finished.call("plan_complete", summary="Noted.")
        finished.shell("rm note.txt")
        self.plans[held.session] = machine.agent.submit(session=held.session)
        assert refusal(held.before("write"))

    def _store_the_rest(self):
        self.plans["sessionless"] = plan_in("executing", self.strict, self.admin)
        assert not self.strict.gate("write_file", path="unplanned.py")["allow"]
        assert not self.builder.gate(MARKED_TOOL, "planning")["allow"]
        assert self.browser.post(f"/plans/{self.plans['planning']}/read-only/", tool=MARKED_TOOL).status == 302
        todos = [
            {"content": AWKWARD, "status": "in_progress", "priority": "high"},
            {"content": "Read the docs", "status": "completed"},
            {"content": "Write the bucket", "status": "pending"},
        ]
        self.builder.call("todo_write", todos=[*todos, {"content": "Try a window", "status": "pending"}]).ok()
        self.builder.call("todo_write", todos=todos).ok()
        for content, status in (("A list that is done", "completed"), ("The list that replaces it", "pending")):
            self.strict.call("todo_write", todos=[{"content": content, "status": status}]).ok()

    def api_answers(self, url=None):
        """All that the API shows, read without leaving a trace."""
        admin, viewer, builder = (
            Caller(caller.token, url=url or caller.url) for caller in (self.admin, self.viewer, self.builder)
        )
        paths = ["plans", "agents", "events?limit=200", "plans?q=bucket", "plans?q=tides", "plans?file=unplanned.txt"]
        paths += [f"plans?status={status}" for status in STATUSES]
        answers = {path: admin.get(path).ok() for path in paths}
        assert all(answer["results"] and answer["next"] is None for answer in answers.values())
        answers |= {name: admin.get(f"plans/{plan}").ok() for name, plan in self.plans.items()}
        for session in (*STATUSES, "revised", "modified"):
            told = builder.call("plan_status", session=session, peek=True).ok()
            del told["next"]  # advice for the model, whose wording may improve
            if session == "revised":  # the release dropped a round's comments sooner, at the next revision
                del told["plan"]["comments"]
            answers[f"plan_status {session}"] = told
        return answers | {"todos": builder.call("todo_read", peek=True).ok(), "viewer": viewer.get("plans").ok()}
