def test_the_list_is_newest_first_and_can_be_filtered(server, live_agent, live_reviewer):
    def listed(*options):
        return server.run("plans", *options, TIDEPOOL_TOKEN=live_reviewer.token, FORCE_COLOR="")

    assert "No plans yet" in listed().stdout
    waiting = live_agent.submit(goal="First\n\x1b[2J[red]goal", session="a")
    planning = live_agent.call("plan_enter", goal="Second", session="b")["plan"]["id"]
    assert [line.split() for line in listed().stdout.splitlines()[1:]] == [
        [planning, "planning", "-", live_agent.name, "Second"],
        [waiting, "awaiting", "approval", "0/3", live_agent.name, "First", "<U+001B>[2J[red]goal"],
    ]
    assert planning not in listed("--status", "awaiting_approval").stdout
    newest = listed("--limit", "1")
    assert (waiting in newest.stdout, "--limit" in newest.stderr) == (False, True)


def test_one_plan_shows_steps_evidence_and_what_was_said(server, live_agent, live_reviewer):
    plan_id = live_agent.submit()
    live_reviewer.decide(plan_id, "approve", note="Keep the flag.").ok()
    live_agent.call("plan_step_complete", step_id=1, verification_result="12 passed").ok()
    link = live_agent.call("plan_complete", summary="Partly done.")["plan"]["url"]
    printed = server.run("plans", link, TIDEPOOL_TOKEN=live_agent.token, FORCE_COLOR="").stdout
    for expected in [
        "1/3 steps",
        "✓ 1. Add the bucket",
        "reported: 12 passed",
        "✗ 2. Wire it in (skipped)",
        "Note: Keep the flag.",
        "Outcome: Partly done.",
    ]:
        assert expected in printed


def test_an_unknown_plan(server, live_agent):
    done = server.run("plans", "no such?plan", TIDEPOOL_TOKEN=live_agent.token)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
