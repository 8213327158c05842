def test_add_list_and_remove(server, live_agent, project):
    def allow(*arguments):
        return server.run("allow", *arguments, "--project", project)

    live_agent.call("plan_enter", goal="Explore").ok()
    assert allow("add", "flask routes *").returncode == 0
    assert live_agent.gate("run_command", command="flask routes")["allow"]
    assert allow("list").stdout.splitlines()[1].split() == [project, "command", "flask", "routes", "*"]
    assert "would let any command run" in allow("add", "sh -c *").stderr
    assert allow("remove", "flask routes *").returncode == 0
    assert not live_agent.gate("run_command", command="flask routes")["allow"]
    assert "not on the list" in allow("remove", "flask routes *").stderr
    assert project in server.run("allow", "list", "--project", "no-such").stderr
