"""An approved plan, with what a hook would report while it is carried out."""

import hashlib

from tests.support.callers import PLAN
from workplans.delivery import diff
from workplans.models import Plan

ROOT = "/work/app"


def edit(path, line="limit = 2", **more):
    """A file whose second line was `limit = 1`."""
    patch = f"@@ -1,3 +1,3 @@\n import os\n-limit = 1\n+{line}\n run()\n"
    after = hashlib.sha256(line.encode()).hexdigest()[:40]
    counted = {"status": "modified", "added": 1, "removed": 1}
    return {"path": path, **counted, "before": "a" * 40, "after": after, "patch": patch, **more}


def restored(path):
    return {"path": path, "restored": True}


class Work:
    def __init__(self, agent, reviewer, plan=PLAN, session="one", hooked=True):
        self.agent, self.reviewer, self.session = agent, reviewer, session
        if hooked:
            self.report("start")
        self.id = agent.submit(plan, session=session)
        reviewer.decide(self.id, "approve").ok()
        self.call("plan_status")

    @property
    def plan(self):
        return Plan.objects.get(key=self.id)

    @property
    def digest(self):
        return diff.of(self.plan).digest

    def call(self, tool, **arguments):
        return self.agent.call(tool, session=self.session, **arguments).ok()

    def report(self, event, **fields):
        origin = {"session": self.session, "root": ROOT, "cwd": ROOT, "client": "claude", "machine": "desk"}
        return self.agent.post("hook", {"event": event, **origin, **fields}).ok()

    def change(self, *files, **more):
        return self.report("changed", files=files, **more)

    def run(self, command, succeeded=True, **more):
        fields = {"checkout_watched": True, "verdict": "passed", **more}
        return self.report("ran", command=command, succeeded=succeeded, **fields)

    def step(self, number):
        return self.call("plan_step_complete", step_id=number, verification_result="It works.")

    def modify(self, number, **change):
        """Ask for a change to a step, and have it approved."""
        description = self.plan.steps.get(number=number).description
        asked = self.call("plan_modify", step_id=number, reason="Needed.", new_description=description, **change)
        self.reviewer.post(
            f"deviations/{asked['plan']['modifications'][-1]['id']}/decision", {"decision": "approve"}
        ).ok()

    def finish(self, **more):
        for step in self.plan.steps.filter(status="pending"):
            self.step(step.number)
        return self.call("plan_complete", summary="Requests are now limited.", **more)

    def decide(self, decision, **more):
        return self.reviewer.decide(self.id, decision, revision=None, digest=self.digest, **more)

    @property
    def checks(self):
        return {check["command"]: check["evidence"] for check in self.reviewer.get(f"plans/{self.id}")["checks"]}

    @property
    def exceptions(self):
        return [f"{one['title']}: {one['text']}" for one in self.reviewer.get(f"plans/{self.id}/report")["exceptions"]]

    @property
    def markdown(self):
        return self.reviewer.get(f"plans/{self.id}/report")["markdown"]

    def files(self, query=""):
        return {file["path"]: file for file in self.reviewer.get(f"plans/{self.id}/changes{query}").ok()["files"]}

    def unplanned(self):
        return {each.files[0]: each.status for each in self.plan.deviations.filter(kind="unplanned_file")}


def plan_of(*steps):
    """Each step is its files, with spaces between them, and then its check."""
    listed = [
        {"description": f"Change {files or 'it'}", "files": files.split(), "verification": check}
        for files, check in steps
    ]
    return {**PLAN, "steps": listed}
