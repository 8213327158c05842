"""A diff that an agent with no hook sends, as real git writes it."""

import os
import subprocess

import pytest

from tests.support.delivering import edit
from tidepool.cli import diff_text

SIMPLE = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n"
NAMES = ["with space.txt", "naïve.txt", 'quo"te\ttab.txt', "b/a.txt"]


@pytest.fixture
def work(start):
    return start(("a.py", ""), hooked=False)


def post(work, body):
    return work.agent.post(f"plans/{work.id}/changes", body.encode() if isinstance(body, str) else body)


@pytest.fixture
def git(tmp_path):
    """A repository in which every kind of change is staged."""

    def run(*arguments, input=None):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, input=input, check=True, capture_output=True).stdout

    (tmp_path / "b").mkdir()
    long = "".join(f"line {number}\n" for number in range(20))
    before = {"old name.py": long, "run.sh": "go\n", "gone.py": "-- x\n", "link": "file\n", "empty.txt": ""}
    before |= {"dos.txt": "one\r\ntwo\r\n", "end.txt": "a\nb", **dict.fromkeys(NAMES, "one\n")}
    for name, text in before.items():
        (tmp_path / name).write_bytes(text.encode())
    run("init", "-q"), run("add", "-A"), run("commit", "-qm", "Start")
    for name in ("old name.py", "gone.py", "link"):
        (tmp_path / name).unlink()
    after = {"new näme.py": long + "more\n", "dos.txt": "one\r\n2\r\n", "end.txt": "a\nc", "pic.png": "\0\1"}
    after |= {"added.py": "++ y\n", "blank.py": "", "empty.txt": "full\n", **dict.fromkeys(NAMES, "two\n")}
    for name, text in after.items():
        (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "run.sh").chmod(0o755)
    (tmp_path / "link").symlink_to("end.txt")
    run("add", "-A")
    return run


@pytest.mark.parametrize("options", [[], ["--binary"], ["--stat", "-p"], ["-U0"], ["--no-prefix"]])
def test_every_kind_of_change_that_git_writes(work, git, options):
    post(work, git("diff", "--cached", "-M", *options)).ok()
    files = work.files()
    assert {path: (file["status"], file["added"], file["removed"]) for path, file in files.items()} == {
        **dict.fromkeys([*NAMES, "dos.txt", "end.txt", "link"], ("modified", 1, 1)),
        "new näme.py": ("renamed", 1, 0),
        "run.sh": ("modified", 0, 0),
        "gone.py": ("deleted", 0, 1),
        "added.py": ("added", 1, 0),
        "blank.py": ("added", 0, 0),
        "empty.txt": ("modified", 1, 0),
        "pic.png": ("added", None, None),
    }
    assert (files["new näme.py"]["old_path"], files["pic.png"]["withheld"]) == ("old name.py", "binary")
    assert (files["run.sh"]["old_mode"], files["run.sh"]["mode"]) == ("100644", "100755")
    assert files["dos.txt"]["patch"].endswith("-two\r\n+2\r\n")
    assert files["end.txt"]["patch"].endswith("+c\n\\ No newline at end of file\n")


def test_git_can_apply_what_the_command_prints(work, git, capfdbinary):
    git("rm", "-qf", "pic.png"), git("checkout", "HEAD", "link")
    wanted = git("write-tree")
    diff_text.show(post(work, git("diff", "--cached", "-M")).ok())
    git("reset", "-q", "--hard")
    git("apply", "--index", input=capfdbinary.readouterr().out)
    assert git("write-tree") == wanted


@pytest.mark.parametrize(
    "body",
    [
        {"diff": SIMPLE},
        SIMPLE.replace("\n", "\r\n"),
        SIMPLE.rstrip(),
        "diff --git a.py a.py\n" + SIMPLE.replace("a/", "").replace("b/", ""),
        "\ufeff" + SIMPLE,
        SIMPLE.replace("a/a.py", "a.py.orig\t2026-01-01 10:00").replace("b/a.py", "a.py\t2026-01-01 10:01"),
        SIMPLE.replace("a/a.py", "old/a.py").replace("b/a.py", "new/a.py"),
        f"From 1234\nSubject: Fix\n\n- a bullet\n---\n a.py | 2 +-\n\ndiff --git a/a.py b/a.py\n{SIMPLE}-- \n2.39\n\n",
    ],
)
def test_other_ways_to_send_the_same_diff(work, body):
    (file,) = post(work, body).ok()["files"]
    assert (file["path"], file["status"], file["planned"]) == ("a.py", "modified", True)
    assert file["patch"].endswith(" @@\n-old\n+new\n")


@pytest.mark.parametrize(
    "body",
    [
        "I changed a.py",
        b"\xff\xfe\0\1",
        {},
        {"diff": 3},
        '{"diff": ',
        "@@ -1 +1 @@\n-old\n+new\n",
        SIMPLE.removesuffix("+new\n"),
        SIMPLE + "+hidden\n",
        SIMPLE + SIMPLE,
        SIMPLE + "Only in new: b.py\n",
        SIMPLE.replace("b/a.py", '"b/\\x"'),
        "\x1b[1m--- a/a.py\x1b[m\n\x1b[1m+++ b/a.py\x1b[m\n",
    ],
)
def test_what_is_not_a_diff_is_refused_and_nothing_is_lost(work, body):
    digest = post(work, SIMPLE)["digest"]
    assert (post(work, body).code, work.digest) == ("invalid", digest)


def test_a_diff_replaces_the_one_before_and_is_the_agents_word(work, browser):
    post(work, SIMPLE.replace("a.py", "b.py") + SIMPLE.replace("a.py", ".env")).ok()
    assert (work.unplanned()["b.py"], work.files()[".env"]["patch"]) == ("recorded", None)
    answer = post(work, SIMPLE)
    assert (list(work.files()), answer["complete"], work.unplanned()["b.py"]) == (["a.py"], True, "withdrawn")
    assert "The diff is the agent’s word" in browser.get(f"/plans/{work.id}/").text
    assert post(work, "")["files"] == []


def test_a_diff_may_follow_plan_complete_until_the_result_is_accepted(work):
    work.finish()
    first = post(work, SIMPLE)["digest"]
    post(work, SIMPLE.replace("new", "newer")).ok()
    assert work.reviewer.decide(work.id, "accept", digest=first).status == 409
    work.decide("accept").ok()
    assert post(work, SIMPLE).code == "wrong_state"


def test_only_its_agent_sends_a_diff_after_approval_and_never_over_a_hooks(agent, reviewer, work):
    assert reviewer.post(f"plans/{work.id}/changes", {"diff": SIMPLE}).code == "agent_required"
    assert agent.post(f"plans/{agent.submit(session='two')}/changes", {"diff": SIMPLE}).code == "wrong_state"
    work.change(edit("a.py"))
    assert post(work, SIMPLE).code == "wrong_state"
