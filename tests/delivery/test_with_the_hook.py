"""The real hook, git and server, from the first edit through a Send back to the commands that print the result."""

from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook, context
from tests.support.visitors import signed_in
from tests.support.working import Work

CHECK = "grep -q third a.py"


def test_a_round_of_review(server, live_agent, live_reviewer, tmp_path):
    hook = Hook("claude", new_checkout(tmp_path / "project"), tmp_path / "home", live_agent, "one")
    work = Work(hook, live_reviewer, ["a.py"], check=CHECK)

    def decide(decision, **more):
        return live_reviewer.decide(work.id, decision, digest=work.diff["digest"], **more).ok()

    def printed(*options):
        return server.run("plans", work.id, *options, TIDEPOOL_TOKEN=live_reviewer.token, FORCE_COLOR="")

    work.run("echo 'third = 0' >> a.py")
    work.run("touch needle.txt")
    assert work.id in signed_in(server, live_reviewer.name).get("/history/?file=needle").text
    work.run("rm needle.txt")
    work.run(CHECK)
    work.run("git stash")
    work.run(CHECK, fails=True)
    work.run("git stash pop")
    work.complete_step()
    work.close("plan_complete", summary="Added.")
    assert "None. Nothing that was seen" in printed("--markdown").stdout

    decide("send_back", comments=[{"text": "Make it 3.", "path": "a.py", "line": 2}])
    assert 'a.py:2 about "third = 0": Make it 3.' in context(hook.send("UserPromptSubmit-prompt"))
    work.run("sed -i s/0/3/ a.py; echo K=1 > .env")
    work.close("plan_complete", summary="It is 3.")
    (_, since) = live_reviewer.get(f"plans/{work.id}/changes?since_review=true")["files"]
    assert since["patch"].endswith("-third = 0\n+third = 3\n")
    assert decide("accept")["checks"] == [{"command": CHECK, "evidence": "reported"}]

    diff = printed("--diff")
    assert diff.stdout == "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1,2 @@\n first = 1\n+third = 3\n"
    assert "No code for .env" in diff.stderr
    assert all(words in printed().stdout for words in ("accepted", "Unplanned file: .env was created"))
    assert printed("--diff", "--markdown").returncode == 2
    assert server.run("audit", "verify").returncode == 0
