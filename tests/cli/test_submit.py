import pytest

from tests.support.commands import running
from tests.support.server import Server
from tidepool.cli.input_text import read_text
from tidepool.cli.submit import _show_feedback
from tidepool.protocol.failures import ClientError

PLAN = "---\nowner: me\n# not: a title\n---\n# Añadir `límites`\n\n## Steps\n\n1. Edit `api/limits.py`\n2. Test it\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)
    return tmp_path / "plan.md"


@pytest.fixture
def submit(server, live_agent, file):
    return lambda *options: server.run("submit", str(file), *options, TIDEPOOL_TOKEN=live_agent.token)


@pytest.fixture
def waiting(server, live_agent, file):
    with running(server, "submit", file, "--wait", TIDEPOOL_TOKEN=live_agent.token, FORCE_COLOR="") as command:
        command.prints("is waiting")
        yield command


def current(agent, **arguments):
    return agent.call("plan_status", peek=True, **arguments)["plan"]


def test_it_enters_plan_mode_prints_the_link_and_is_safe_to_repeat(submit, live_agent):
    first, again = submit(), submit()
    state = live_agent.call("plan_status").ok()
    assert first.stdout == again.stdout == f"{state['plan']['url']}\n"
    assert (state["goal"], state["plan"]["revision"], len(state["plan"]["steps"])) == ("Añadir límites", 1, 2)


def test_it_keeps_an_open_plans_goal_and_a_session_gets_a_plan_of_its_own(submit, live_agent):
    live_agent.call("plan_enter", goal="The agent's own goal").ok()
    assert submit().stdout != submit("--session", "other").stdout
    assert live_agent.call("plan_status")["goal"] == "The agent's own goal"
    assert live_agent.call("plan_status", session="other")["goal"] == "Añadir límites"


@pytest.mark.parametrize(("decision", "code"), [("approve", 0), ("request_changes", 1), ("reject", 1), ("cancel", 1)])
def test_wait_exits_0_only_on_approval_and_prints_the_feedback(waiting, live_agent, live_reviewer, decision, code):
    comments = [{"text": "Use the cache.", "step_id": 1, "quote": "api/limits.py"}]
    live_reviewer.decide(current(live_agent)["id"], decision, note="Mind \x1b[2J this.", comments=comments).ok()
    assert waiting.ends() == code
    for expected in [
        "Note: Mind <U+001B>[2J this.",
        'on the step "Edit `api/limits.py`" (line 9 of revision 1):',
        "> api/limits.py",
        "Use the cache.",
    ]:
        assert expected in waiting.output


def test_wait_prints_the_comments_from_around_a_revision(submit, server, file, live_agent, live_reviewer):
    submit()
    plan_id = current(live_agent)["id"]
    live_reviewer.post(f"plans/{plan_id}/comments", {"text": "Saved just before."}).ok()
    live_reviewer.decide(plan_id, "request_changes", note="Add docs.").ok()
    live_reviewer.post(f"plans/{plan_id}/comments", {"text": "Said while it revised."}).ok()
    file.write_text(PLAN + "3. Write docs\n")
    with running(server, "submit", file, "--wait", TIDEPOOL_TOKEN=live_agent.token) as waiting:
        waiting.prints("is waiting")
        live_reviewer.decide(plan_id, "approve", revision=2).ok()
        assert waiting.ends() == 0
        assert "Saved just before." in waiting.output and "Said while it revised." in waiting.output


def test_wait_shows_a_person_a_question_and_goes_on(waiting, live_agent, live_reviewer):
    plan_id = current(live_agent)["id"]
    live_reviewer.post(f"plans/{plan_id}/comments", {"text": "Why here?", "ask": True}).ok()
    waiting.prints("Why here?")
    live_reviewer.decide(plan_id, "approve").ok()
    assert waiting.ends() == 0


def test_wait_ends_so_that_a_model_can_read_a_question(server, file, live_agent, live_reviewer):
    with running(server, "submit", file, "--wait", TIDEPOOL_TOKEN=live_agent.token, CODEX_THREAD_ID="one") as waiting:
        waiting.prints("is waiting")
        plan_id = current(live_agent, session="one")["id"]
        live_reviewer.post(f"plans/{plan_id}/comments", {"text": "Why here?", "ask": True}).ok()
        assert waiting.ends() == 1
        assert "Why here?" in waiting.output and "plan_reply" in waiting.output


def test_an_approved_edit_is_not_an_approval_of_this_file(waiting, live_agent, live_reviewer):
    plan_id = current(live_agent)["id"]
    live_reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "markdown": PLAN.replace("2. Test it\n", "")}).ok()
    live_reviewer.decide(plan_id, "approve", revision=2).ok()
    assert waiting.ends() == 1
    assert 'Struck, so do not do it: "Test it"' in waiting.output and "A reviewer edited" in waiting.output


def test_an_approval_of_a_later_revision_is_not_an_approval_of_this_file(waiting, live_agent, live_reviewer):
    plan_id = live_agent.call("plan_exit", markdown="# Something else")["plan"]["id"]
    live_reviewer.decide(plan_id, "approve", revision=2).ok()
    assert waiting.ends() == 1
    assert "Revision 2 has replaced" in waiting.output


def test_after_requested_changes_only_a_changed_file_is_a_new_revision(submit, file, live_agent, live_reviewer):
    link = submit().stdout
    live_reviewer.decide(current(live_agent)["id"], "request_changes", note="Add docs.").ok()
    unchanged = submit("--wait")
    assert (unchanged.returncode, "Add docs." in unchanged.stdout) == (1, True)
    file.write_text(PLAN.replace("Añadir", "Poner") + "3. Write docs\n")
    assert submit().stdout == link
    assert current(live_agent)["revision"] == 2


def test_an_approved_file_stays_approved_and_a_changed_one_is_refused(submit, file, live_agent, live_reviewer):
    submit()
    live_reviewer.decide(current(live_agent)["id"], "approve").ok()
    assert submit("--wait").returncode == 0
    file.write_text(PLAN + "3. Drop the database\n")
    changed = submit("--wait")
    assert (changed.returncode, "the plan is executing" in changed.stderr) == (1, True)


def test_a_rejection_that_nobody_waited_for_is_shown_before_the_next_plan(submit, live_agent, live_reviewer):
    link = submit().stdout
    live_reviewer.decide(current(live_agent)["id"], "reject", note="Too risky.").ok()
    again = submit()
    assert again.stdout != link
    assert "The last plan was rejected: Too risky." in again.stderr


def test_waiting_survives_a_restart(tmp_path, file):
    with Server(tmp_path / "server", workers=1) as server:
        agent, reviewer = server.agent("builder"), server.person("ana")
        with running(server, "submit", file, "--wait", TIDEPOOL_TOKEN=agent.token) as command:
            command.prints("is waiting")
            server.kill()
            command.prints("Still waiting")
            server.start()
            reviewer.decide(current(agent)["id"], "approve").ok()
            assert command.ends() == 0


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_any_editors_file_is_the_same_text(file, newline, mark, encoding):
    file.write_bytes((mark + PLAN.replace("\n", newline)).encode(encoding))
    assert read_text(str(file)) == PLAN


def test_a_legacy_code_page_is_not_guessed(file):
    file.write_bytes(PLAN.encode("cp1252"))
    with pytest.raises(ClientError, match=r"line 5.*Save it as UTF-8"):
        read_text(str(file))
    assert read_text(str(file), "cp1252") == PLAN


@pytest.mark.parametrize(
    ("content", "words"),
    [(b" \n", "empty"), (b"a plan\0", "not text"), (b"x" * 3_000_000, "2 MiB")],
    ids=["empty", "binary", "large"],
)
def test_a_file_that_is_refused_leaves_no_plan_to_hold_the_agent(submit, file, live_agent, content, words):
    file.write_bytes(content)
    done = submit()
    assert (done.returncode, words in done.stderr, current(live_agent)) == (1, True, None)


@pytest.mark.parametrize(
    ("markdown", "goal"),
    [
        ("---\ntitle: Rate limits\n---\n## Context\n\nToo many calls.\n", "Rate limits"),
        ("## Context\n\nToo many calls.\n", "Too many calls."),
        (f"# {'long ' * 100}\n", f"{'long ' * 39}long…"),
    ],
)
def test_it_reads_the_same_goal_as_a_hand_over_by_the_hook(submit, file, live_agent, markdown, goal):
    file.write_text(markdown)
    submit("--session", "command")
    live_agent.post("hook", {"event": "plan", "session": "hook", "markdown": markdown}).ok()
    assert [live_agent.call("plan_status", session=session)["goal"] for session in ("command", "hook")] == [goal] * 2


def test_all_that_a_receipt_names_is_printed(agent, reviewer, capsys):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "approve").ok()
    asked = agent.call("plan_modify", step_id=1, reason="Simpler", new_description="Use a counter")
    change = asked["plan"]["modifications"][0]["id"]
    reviewer.post(f"deviations/{change}/decision", {"decision": "reject", "note": "Bursts matter."}).ok()
    reviewer.decide(plan_id, "cancel").ok()
    [question] = agent.call("plan_ask", question="Start over?", receipts=True)["questions"]
    reviewer.post(f"questions/{question['id']}/answer", {"text": "Tomorrow."}).ok()
    answer = agent.call("plan_status", receipts=True).ok()
    _show_feedback(agent, answer)
    printed = capsys.readouterr().out
    assert "Bursts matter." in printed and "Tomorrow." in printed
    assert answer["receipt"] and "receipt" not in agent.call("plan_status", receipts=True).ok()
