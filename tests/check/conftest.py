import os
import re
from itertools import count
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook
from tests.support.working import Work, by_hand
from tidepool.cli.group import tidepool
from tidepool.hooks import main

ROW = re.compile(r"(?m)^(accepted|only approved|changed since|in no plan) +(.*?)(?:  \(.*\))?$")


class Team:
    """A repository with the branches `main` and `work`, an agent with the real hook, a reviewer and a CI job."""

    def __init__(self, folder, agent, reviewer, monkeypatch):
        self.folder, self.agent, self.reviewer, self._monkeypatch = folder, agent, reviewer, monkeypatch
        self.checkout, self._numbers = new_checkout(folder / "project"), count()
        self.by_hand(f"git branch -M main; seq 40 > long.txt; git add .; git commit -m '{folder}' --amend")
        self.by_hand("git checkout -b work")

    def by_hand(self, command, **options):
        return by_hand(self.checkout, command, **options)

    def commit(self, command):
        self.by_hand(f"{command}; git add -A; git commit -m Change")

    def on_main(self, command, then="git rebase main"):
        self.by_hand(f"git checkout main; {command}; git add -A; git commit -m Other; git checkout work; {then}")

    def start(self, *files, root=None):
        """An approved plan, on a machine that shares no code. The hook runs in this process, which is quicker."""

        def respond(raw):
            with patch.dict(os.environ, hook.env, clear=True):
                return main.respond(hook.client, lambda: raw)[0]

        hook = Hook("claude", root or self.checkout, self.folder / "home", self.agent, f"s{next(self._numbers)}")
        hook.start_with, hook.answer = respond, lambda answer: answer
        return Work(hook, self.reviewer, files or ["."], sharing=False)

    def deliver(self, command, *files, commit=True, **options):
        work = self.start(*files, **options)
        work.run(f"{command}; git add -A; git commit -m Work" if commit else command)
        work.close("plan_complete", summary="Done.")
        return work

    def accept(self, command, *files, **options):
        work = self.deliver(command, *files, **options)
        self.decide(work.id, "accept")
        return work

    def decide(self, plan, decision, **more):
        digest = self.reviewer.get(f"plans/{plan}/changes")["digest"]
        self.reviewer.decide(plan, decision, digest=digest, **more).ok()

    def clone(self, *options):
        """Elsewhere, on a detached head, and with none of the objects that a rebase left behind."""
        clone = self.folder / f"ci-{next(self._numbers)}"
        by_hand(self.folder, f"git clone {' '.join(options)} file://{self.checkout} {clone}")
        by_hand(clone, "git checkout --detach")
        return clone

    def run(self, *options, folder=None, token=None, base="origin/main", **env):
        self._monkeypatch.chdir(folder or self.clone())
        env = {"HOME": str(self.folder / "nobody"), "XDG_CONFIG_HOME": None, "FORCE_COLOR": None, **env}
        env = {"TIDEPOOL_URL": self.agent.url, "TIDEPOOL_TOKEN": token or self.reviewer.token, **env}
        return CliRunner().invoke(tidepool, ["check", "--base", base, *options], env=env, catch_exceptions=False)

    def verdicts(self, *options, **more):
        ran = self.run(*options, **more)
        found = {path: verdict for verdict, path in ROW.findall(ran.stdout)}
        assert ran.exit_code == (0 if set(found.values()) <= {"accepted"} else 1), ran.output
        return found


@pytest.fixture
def team_in(live_agent, live_reviewer, monkeypatch):
    return lambda folder, agent=live_agent, reviewer=live_reviewer: Team(folder, agent, reviewer, monkeypatch)


@pytest.fixture
def team(team_in, tmp_path):
    return team_in(tmp_path)
