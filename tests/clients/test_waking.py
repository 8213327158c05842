"""Waiting, waking and questions, in the real terminal UIs."""

import json
import re
from pathlib import Path

import pytest

from tests.clients.terminal import SECONDS, Terminal
from tests.clients.test_terminals import PLAN, clear, ends_turn, waiting
from tests.clients.wires import ToolCall
from tests.support.server import eventually

READY = {"claude": "for agents", "codex": "Ask Codex", "opencode": "Ask anything"}
EDITED = "# Add notes\n\n1. Create `notes.txt`, with a heading\n"


def open_questions(stage, count):
    eventually(lambda: len(stage.reviewer.get("questions")["results"]) == count, SECONDS)
    return stage.reviewer.get("questions")["results"][::-1]


def is_woken_with(terminal, words):
    if terminal.stage.client == "opencode":
        return words in terminal.hears(words)
    terminal.hears("A person has responded")
    return words in terminal.call(terminal.stage.driver.tidepool("plan_status"))


def question_call(client, *texts):
    options = [{"label": label, "description": f"Use {label}"} for label in ("SQLite", "Postgres", "Redis")]
    several = "multiSelect" if client == "claude" else "multiple"
    asked = [{"question": text, "header": "Store", "options": options, several: "ones" in text} for text in texts]
    return ToolCall("AskUserQuestion" if client == "claude" else "question", {"questions": asked})


@pytest.mark.parametrize("client", READY)
def test_the_prompt_stays_usable_and_each_response_wakes_the_model(stage):
    driver, reviewer = stage.driver, stage.reviewer
    with Terminal.open(stage) as terminal:
        terminal.shows(READY[stage.client])
        terminal.prompt("First request")
        terminal.call(driver.tidepool("plan_enter", goal="Add notes"))
        terminal.call(driver.tidepool("plan_exit", markdown=PLAN))
        terminal.say("Submitted.")
        plan = waiting(stage)
        terminal.shows(plan["url"])
        terminal.prompt("Second request")
        if stage.client == "opencode":
            terminal.say("Still here.")
            eventually(lambda: "Still here." in (shown := terminal.screen()) and "interrupt" not in shown, SECONDS)
        else:
            ends_turn(terminal, "Still here.")
        if stage.client == "claude":
            clear(terminal, "Second request")

        asked = reviewer.post(f"plans/{plan['id']}/comments", {"text": "Why a file?", "ask": True}).ok()
        assert is_woken_with(terminal, "Why a file?")
        terminal.call(driver.tidepool("plan_reply", comment_id=asked["id"], text="It is simplest."))
        if stage.client == "codex":  # after Esc it keeps a wake-up back until the next prompt
            ends_turn(terminal, "Replied.")
        else:
            terminal.press("Escape", until=lambda: "nterrupted" in terminal.screen())
        reviewer.decide(plan["id"], "approve", note="Keep it short.").ok()
        assert is_woken_with(terminal, "Keep it short.")


@pytest.mark.parametrize("client", ["claude"])
def test_a_hand_over_shows_its_link_and_brings_the_reviewers_edit_after_esc(stage):
    with Terminal.open(stage, "--permission-mode", "plan") as terminal:
        terminal.shows("plan mode on")
        path = Path(re.search(rf"{stage.home}/\.claude/plans/[\w-]+\.md", terminal.prompt("Plan it"))[0])
        terminal.call(stage.driver.write(path, PLAN))
        assert "end your turn" in terminal.call(ToolCall("ExitPlanMode", {}))
        plan = waiting(stage)
        terminal.shows(plan["url"])
        terminal.press("Escape", until=lambda: "nterrupted" in terminal.screen())
        stage.reviewer.post(f"plans/{plan['id']}/revisions", {"revision": 1, "markdown": EDITED}).ok()
        stage.reviewer.decide(plan["id"], "approve", revision=2, note="Keep it short.").ok()
        assert is_woken_with(terminal, "Keep it short.")
        assert json.dumps(EDITED)[1:-1] in json.dumps(terminal.call(ToolCall("ExitPlanMode", {})))
        assert path.read_text() == EDITED and not list(path.parent.glob("*.edited-*"))
        assert [(each["id"], each["status"]) for each in stage.reviewer.get("plans")["results"]] == [
            (plan["id"], "executing")
        ]


@pytest.mark.parametrize("client", ["claude", "opencode"])
def test_a_question_is_answered_in_the_browser_or_in_the_terminal(stage):
    with Terminal.open(stage) as terminal:
        terminal.shows(READY[stage.client])
        terminal.prompt("Ask me")
        terminal.begin(question_call(stage.client, "Which store?", "Which other ones?"))
        terminal.shows("Which store?")
        for question, text in zip(open_questions(stage, 2), ("A flat file", "SQLite\nRedis"), strict=True):
            stage.reviewer.post(f"questions/{question['id']}/answer", {"text": text}).ok()
        result = terminal.result()
        assert "A flat file" in result and "SQLite, Redis" in result and "Tidepool" not in result

        terminal.begin(question_call(stage.client, "And for the cache?"))
        [question] = open_questions(stage, 1)
        terminal.shows("And for the cache?")
        terminal.press("Enter", until=lambda: not terminal.model.asked.empty())
        assert "SQLite" in terminal.result()
        open_questions(stage, 0)
        assert stage.reviewer.post(f"questions/{question['id']}/answer", {"text": "Redis"}).status == 409

        terminal.begin(question_call(stage.client, "One more?"))
        open_questions(stage, 1)
        terminal.shows("One more?")
        terminal.press("Escape", until=lambda: not stage.reviewer.get("questions")["results"])


@pytest.mark.parametrize("client", ["copilot", "gemini"])
def test_a_client_that_cannot_be_woken_shows_its_question_and_the_link(stage):
    store = {"properties": {"store": {"type": "string", "enum": ["SQLite", "Postgres"]}}}
    asked = {
        "copilot": {"message": "Which store?", "requestedSchema": store},
        "gemini": {"questions": [{"question": "Which store?", "header": "Store", "type": "yesno"}]},
    }
    with Terminal.open(stage) as terminal:
        terminal.shows("/ commands" if stage.client == "copilot" else "Type your message")
        terminal.prompt("Ask me")
        terminal.begin(ToolCall("ask_user", asked[stage.client]))
        [question] = open_questions(stage, 1)
        assert (question["question"], question["answerable"]) == ("Which store?", False)
        terminal.shows("Which store?")
        terminal.press("Enter", until=lambda: not terminal.model.asked.empty())
        terminal.result()
        open_questions(stage, 0)

        terminal.call(stage.driver.tidepool("plan_enter", goal="Add notes"))
        terminal.call(stage.driver.tidepool("plan_exit", markdown=PLAN))
        terminal.say("Submitted.")
        plan = waiting(stage)
        terminal.shows(f"Waiting for a person at {plan['url']}")
        stage.reviewer.decide(plan["id"], "approve", note="Keep it short.").ok()
        terminal.hears("Keep it short.")
