import json


def test_arguments_come_as_an_argument_or_on_stdin(server, live_agent):
    entered = server.run("call", "plan_enter", '{"goal": "Añadir 日本"}', TIDEPOOL_TOKEN=live_agent.token)
    assert (entered.returncode, json.loads(entered.stdout)["goal"]) == (0, "Añadir 日本")
    exited = server.run(
        "call", "plan_exit", "-", input='\ufeff{"markdown": "# A"}\r\n', TIDEPOOL_TOKEN=live_agent.token
    )
    assert json.loads(exited.stdout)["mode"] == "awaiting_approval"


def test_an_error_is_the_apis_json_and_exit_1(server, live_agent):
    for arguments, code in [
        (["plan_enter", "{"], "invalid"),
        (["../plans"], "not_found"),
        (["plan_complete", '{"summary": "x"}'], "wrong_state"),
    ]:
        done = server.run("call", *arguments, TIDEPOOL_TOKEN=live_agent.token)
        assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, code)


def test_a_body_past_the_limit_gets_the_servers_refusal(server, live_agent):
    done = server.run(
        "call", "plan_enter", "-", input=json.dumps({"goal": "x" * 7_000_000}), TIDEPOOL_TOKEN=live_agent.token
    )
    assert json.loads(done.stdout)["error"]["code"] == "too_large"


def test_the_json_is_exact_and_holds_nothing_for_a_terminal_to_obey(server, live_agent):
    goal = "a\x1b[2J\x9b2J\x7f\u202eb\U000e0041 ñ"
    live_agent.call("plan_enter", goal=goal).ok()
    printed = server.run("call", "plan_status", TIDEPOOL_TOKEN=live_agent.token, PYTHONIOENCODING="ascii").stdout
    assert json.loads(printed)["goal"] == goal
    assert printed.replace("\n", "").isprintable()
    assert "ñ" in printed
