"""Each client's own plan mode, sent back once and then approved in Tidepool while its file is being edited."""

import json
import re
import threading
import urllib.request

import pytest

from tests.clients.mock_model import Say
from tests.clients.stage import PROMPT
from tests.clients.wires import ToolCall
from tests.support.server import eventually, free_port

FIRST = "# Add notes\n\n1. Create `notes.txt`\n2. Check it with git status\n"
SECOND = FIRST + "3. Tell the team\n"


def reviewed_twice(stage, write_plan, hand_over):
    yield write_plan(FIRST)
    stage.decide_soon("request_changes", "Who will know?")
    assert "Who will know?" in (yield hand_over())
    yield write_plan(SECOND)
    [path] = [file for folder in (stage.home, stage.project) for file in folder.glob("**/plans/*.md")]

    def edit_and_approve():
        eventually(lambda: stage.plan()["status"] == "awaiting_approval", 90)
        path.write_text(f"{SECOND}4. Never reviewed\n")
        stage.decide_soon("approve", "Go ahead.")

    threading.Thread(target=edit_and_approve, daemon=True).start()
    yield hand_over()
    assert "Go ahead." in stage.model.requests[-1]
    yield stage.driver.read(str(path))
    assert "Never reviewed" not in stage.model.requests[-1] and path.read_text() == SECOND


def assert_approved_as_written(stage):
    plan = stage.plan()
    assert (plan["goal"], plan["status"], plan["revision"]) == ("Add notes", "executing", 2)
    assert plan["steps"][-1]["description"] == "Tell the team"


@pytest.mark.parametrize("client", ["claude"])
def test_claude_code_does_not_ask_again(stage):
    def script():
        path = re.search(rf"{stage.home}/\.claude/plans/[\w-]+\.md", stage.model.requests[0])[0]
        yield from reviewed_twice(
            stage, lambda text: stage.driver.write(path, text), lambda: ToolCall("ExitPlanMode", {})
        )
        yield stage.driver.write("notes.txt", "one\n")

    # Headless, the plan tools need a tool to ask the person with. This one can't say yes.
    asking = ["--permission-prompt-tool", "mcp__tidepool__todo_read", "--allowedTools=Write"]
    with stage.running(script(), arguments=lambda _: ["--print", "--permission-mode", "plan", *asking]) as process:
        process.communicate(PROMPT, timeout=150)
    assert_approved_as_written(stage)
    assert (stage.project / "notes.txt").exists()


@pytest.mark.parametrize("client", ["gemini"])
def test_gemini_cli_hands_over_a_file_by_its_bare_name(stage):
    def script():
        yield ToolCall("enter_plan_mode", {"reason": "A feature"})
        yield from reviewed_twice(
            stage,
            lambda text: stage.driver.write("add-notes.md", text),
            lambda: ToolCall("exit_plan_mode", {"plan_filename": "add-notes.md"}),
        )
        yield stage.driver.write("notes.txt", "one\n")

    with stage.running(script(), arguments=lambda _: ["--model", "gemini-2.5-pro"]) as process:
        process.communicate(PROMPT, timeout=150)
    assert_approved_as_written(stage)
    assert (stage.project / "notes.txt").exists()
    assert not (stage.project / "add-notes.md").exists()


@pytest.mark.parametrize("client", ["codex"])
def test_codex_proposes_a_plan_in_its_last_message(stage):
    def script():
        stage.decide_soon("request_changes", "Who will know?")
        assert "Who will know?" in (yield Say(f"Here it is.\n<proposed_plan>\n{FIRST}</proposed_plan>"))
        assert "[Tidepool]" in (yield stage.driver.write("early.txt", "x\n"))
        stage.decide_soon("approve", "Go ahead.")
        assert "Go ahead." in (yield Say(f"<proposed_plan>\n{SECOND}</proposed_plan>"))

    def serving(_):
        return [*stage.driver.settings(stage.model.url), "app-server"]

    with stage.running(script(), arguments=serving, talking=True) as process:

        def ask(method, params, until):
            print(json.dumps({"id": method, "method": method, "params": params}), file=process.stdin, flush=True)
            return next(json.loads(line) for line in process.stdout if until in line or line.startswith('{"error'))

        ask(
            "initialize",
            {"clientInfo": {"name": "t", "version": "1"}, "capabilities": {"experimentalApi": True}},
            '"id":"initialize"',
        )
        started = ask(
            "thread/start", {"sandbox": "danger-full-access", "approvalPolicy": "never"}, '"id":"thread/start"'
        )
        turn = {
            "threadId": started["result"]["thread"]["id"],
            "input": [{"type": "text", "text": PROMPT}],
            "collaborationMode": {"mode": "plan", "settings": {"model": started["result"]["model"]}},
        }
        ask("turn/start", turn, '"turn/completed"')
    assert_approved_as_written(stage)


@pytest.mark.parametrize("client", ["opencode"])
def test_opencode_hands_over_its_plan_file_and_is_woken_when_idle(stage):
    port, finished = free_port(), []

    def script():
        path = re.search(r"\.opencode/plans/[\w-]+\.md", stage.model.requests[0])[0]
        yield from reviewed_twice(stage, lambda text: stage.driver.write(path, text), lambda: ToolCall("plan_exit", {}))
        yield stage.driver.shell('echo "$TIDEPOOL_SESSION" > session.txt')
        stage.reviewer.post(f"plans/{stage.plan()['id']}/comments", {"text": "One more thing."}).ok()
        finished.append("One more thing." in (yield Say()))

    def api(path, body=None):
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/{path}", content, {"Content-Type": "application/json"}
        )
        try:
            with urllib.request.urlopen(request, timeout=10) as answer:
                return json.loads(answer.read() or "true")
        except OSError:
            return None

    serving = ["serve", "--hostname", "127.0.0.1", "--port", str(port)]
    with stage.running(script(), arguments=lambda _: serving, OPENCODE_EXPERIMENTAL_PLAN_MODE="1"):
        session = eventually(lambda: api("session", {}), 60)["id"]
        api(f"session/{session}/prompt_async", {"agent": "plan", "parts": [{"type": "text", "text": PROMPT}]})
        [question] = eventually(lambda: api("question"), 90)  # a plugin's pass does not spare this
        api(f"question/{question['id']}/reply", {"answers": [["Yes"]]})
        eventually(lambda: finished)
        another = api("session", {})["id"]  # a server's sessions may be anyone's, so none continues another
        api(f"session/{another}/message", {"parts": [{"type": "text", "text": PROMPT}]})
    assert [each["id"] for each in stage.plan()["sessions"]] == [session]
    assert (stage.project / "session.txt").read_text() == f"{session}\n"
    assert finished == [True]
    assert_approved_as_written(stage)
