import json
import re
import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.hooks import BEFORE, CLIENTS, PAYLOADS, refusal
from tidepool.hooks import core, main

TEXT = st.text(st.characters(), max_size=20) | st.sampled_from(["\x00", "\ud800", "../..", "/", "x" * 5000])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
RECORDED = sorted(PAYLOADS.glob("*/*.json"))


@pytest.fixture
def held(live_agent, checkout, tmp_path, monkeypatch):
    """The hook in this process, with every session held."""
    live_agent.call("plan_enter", goal="Hold every session").ok()
    monkeypatch.chdir(checkout)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setenv("TIDEPOOL_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("TIDEPOOL_URL", live_agent.url)
    monkeypatch.setenv("TIDEPOOL_TOKEN", live_agent.token)
    monkeypatch.setenv("TIDEPOOL_HOOK_WAIT", "0")


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@settings(max_examples=400)
@given(st.sampled_from(RECORDED), st.data())
def test_a_damaged_event_gets_a_valid_answer_and_no_write_slips_through(held, path, data):
    client, payload = path.parent.name, json.loads(path.read_text())
    holder, key = data.draw(st.sampled_from(list(places(payload))))
    holder[key] = data.draw(JSON)
    answer = json.loads(json.dumps(reply(client, json.dumps(payload).encode)))
    assert "hook failed" not in str(answer) or "names no event" in str(answer) or key == "cwd"
    is_write = path.stem in [f"{BEFORE[client]}-{what}" for what in ("write", "edit", "subagent-write")]
    if is_write and key != "hook_event_name":
        assert refusal(answer)
    if client == "claude":
        assert answer.get("hookSpecificOutput", {}).get("permissionDecision") != "allow"


@given(st.sampled_from(CLIENTS), st.binary() | JSON.map(json.dumps).map(str.encode))
def test_what_is_not_an_event_is_refused(held, client, raw):
    assert re.search("its input|JSONDecodeError", refusal(reply(client, lambda: raw)))


@pytest.mark.parametrize("raw", [b"", b"{", b'{"a": 1} x', b'{"a":' * 200_000], ids=len)
def test_the_process_itself_refuses_nonsense(hook, raw):
    assert hook.answer(hook.start_with(raw))["decision"] == "block"


def test_a_byte_order_mark_from_powershell_is_no_obstacle(held):
    raw = b"\xef\xbb\xbf" + (PAYLOADS / "claude/PreToolUse-read.json").read_bytes()
    assert reply("claude", lambda: raw) == {}


def test_a_hook_that_hangs_refuses(held, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(main, "READING_SECONDS", 0.2)
    monkeypatch.setattr(core, "WORKING_SECONDS", 0.2)
    monkeypatch.setattr(core, "_handle", lambda event: release.wait())
    try:
        assert "TimeoutError" in refusal(reply("gemini", release.wait))
        assert "TimeoutError" in refusal(reply("gemini", (PAYLOADS / "gemini/BeforeTool-write.json").read_bytes))
    finally:
        release.set()


@pytest.mark.parametrize(
    ("event", "unwanted"),
    [
        ("PreCompress-auto", {"socket", "typing", "tidepool.protocol.clients.claude"}),
        ("BeforeTool-write", {"http", "ssl", "typing", "pathlib", "subprocess", "encodings.idna", "dataclasses"}),
        ("BeforeTool-shell-write", {"json", "re", "socket", "enum", "collections"}),
    ],
)
def test_the_hook_imports_little_and_only_the_standard_library(held, event, unwanted):
    code = (
        f"import sys; sys.path.append({str(PAYLOADS.parents[2])!r}); from tidepool.hooks.main import main; "
        "main(['gemini']); print(*sys.modules)"
    )
    raw = (PAYLOADS / f"gemini/{event}.json").read_bytes()
    ran = subprocess.run([sys.executable, "-I", "-S", "-c", code], input=raw, capture_output=True, check=True)
    answer, modules = ran.stdout.decode().splitlines()
    assert "hook failed" not in answer
    assert unwanted.isdisjoint(modules.split())


def reply(client, read):
    return main.respond(client, read)[0]
