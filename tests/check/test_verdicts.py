"""What is said of each file, with the real hook, git and server, in a fresh clone."""

import pytest

from tests.support.checkouts import new_checkout
from tests.support.working import by_hand


def test_from_approval_to_an_edit_after_acceptance(team):
    work = team.start("a.py", "b.py")
    work.run("echo more >> a.py; echo stray > c.py; git add -A; git commit -m Work")
    team.commit("echo unseen >> b.py")
    assert team.verdicts() == {"a.py": "only approved", "b.py": "only approved", "c.py": "in no plan"}
    work.close("plan_complete", summary="Done.")
    assert "Its result waits for review." in team.run().stdout
    team.decide(work.id, "send_back", note="Again.")
    assert team.verdicts() == {"a.py": "only approved", "b.py": "only approved", "c.py": "in no plan"}

    work.hook.call("plan_status")
    work.run("echo again >> a.py; git commit -am Again")
    work.close("plan_complete", summary="Done.")
    team.decide(work.id, "accept")
    assert not any(file["patch"] for file in work.files.values())
    assert team.verdicts() == dict.fromkeys(["a.py", "b.py", "c.py"], "accepted")

    team.commit("git checkout HEAD~ a.py; chmod +x b.py; echo x > d.py")  # a.py is now what was sent back
    expected = {"a.py": "changed since", "b.py": "changed since", "c.py": "accepted", "d.py": "in no plan"}
    assert team.verdicts() == expected


def test_an_accept_does_not_stand_in_for_the_approvers_of_a_protected_file(team, server, project):
    def protect(*rule):
        assert server.run("protect", "add", *rule, "--project", project).returncode == 0

    team.on_main("mkdir infra; seq 9 > infra/old.tf; seq 20 30 > infra/moved.tf")
    team.accept("echo 10 >> infra/old.tf", "infra/old.tf")
    protect("infra/")
    script = "echo 11 >> infra/old.tf; echo 1 > infra/named.tf; mv infra/moved.tf out.tf; echo more >> b.py"
    (team.folder / "script").write_text(script)
    work = team.accept(f"sh {team.folder}/script", "infra/named.tf")
    team.on_main("sed -i 1d infra/old.tf")
    expected = dict.fromkeys(["infra/old.tf", "infra/moved.tf", "out.tf"], "in no plan")
    assert team.verdicts() == {**expected, "infra/named.tf": "accepted", "b.py": "accepted"}
    assert f"old.tf  ({work.id}: protected, and not named in a plan approved by a reviewer)" in team.run().stdout

    protect("infra/", "--approvers", "2")
    assert team.verdicts("--protected")["infra/named.tf"] == "in no plan"
    assert "approved by `2 different reviewers`)" in team.run("--markdown").stdout


def test_a_protected_file_counts_if_a_change_brought_it_in_or_later_took_it_out(team, server, project):
    assert server.run("protect", "add", "*.py", "--project", project).returncode == 0
    work = team.start("a.py")
    work.run("echo more >> a.py")
    asked = work.hook.call("plan_modify", step_id=1, reason="More", new_description="More", new_files=["b.py"])
    team.reviewer.post(f"deviations/{asked['plan']['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
    work.run("echo more >> b.py; git commit -am Work")
    work.close("plan_complete", summary="Done.")
    team.decide(work.id, "accept")
    assert team.verdicts() == {"a.py": "accepted", "b.py": "accepted"}


def test_a_change_does_not_follow_its_file_into_a_protected_path(team, server, project):
    assert server.run("protect", "add", "infra/", "--project", project).returncode == 0
    team.accept("sed -i s/^5$/five/ long.txt", "long.txt")
    team.on_main("mkdir infra; mv long.txt infra")
    assert team.verdicts() == {"infra/long.txt": "in no plan"}


def test_a_plan_that_was_cancelled_or_never_approved_counts_for_nothing(team):
    work = team.start("a.py")
    work.run("echo more >> a.py; git commit -am Work")
    team.reviewer.decide(work.id, "cancel").ok()
    team.agent.submit("1. Edit `b.py`", session="waiting")
    team.commit("echo more >> b.py")
    assert team.verdicts() == {"a.py": "in no plan", "b.py": "in no plan"}


def test_with_the_hooks_off_nothing_is_accepted(team):
    plan = team.agent.submit("1. Edit `a.py`")
    team.reviewer.decide(plan, "approve").ok()
    team.commit("echo more | tee -a a.py b.py")
    team.agent.call("plan_complete", summary="Done.").ok()
    assert team.verdicts() == {"a.py": "only approved", "b.py": "in no plan"}


def test_what_was_there_before_the_plan_was_not_accepted_with_it(team):
    team.commit("echo earlier >> a.py")
    team.by_hand("sed -i 5d long.txt; echo earlier >> b.py")
    team.accept("echo more >> a.py; sed -i s/30/x/ long.txt; mv b.py c.py")
    assert set(team.verdicts().values()) == {"changed since"}
    assert "the branch changes more about it than the plan did" in team.run().stdout


def test_every_kind_of_file(team):
    team.by_hand("git config core.autocrlf true")
    team.on_main("echo '*.txt text' > .gitattributes; seq 9 > old.py; echo 1 > run.sh; echo 2 > kind; echo 3 > place")
    team.accept(
        "rm b.py; mv long.txt moved.txt; echo 41 >> moved.txt; mv old.py new.py; chmod +x run.sh; ln -s a.py link; "
        "ln -sf a.py kind; rm place; mkdir place; touch place/empty; printf 'a\\0b' > image.png; echo K=1 > .env; "
        "yes | head -c 5000000 > huge; printf 'a\\r\\n' > crlf.txt; echo 'password = \"hunter2hunter2\"' >> a.py"
    )
    found = team.verdicts()
    assert (len(found), set(found.values())) == (15, {"accepted"})

    team.commit(
        "echo b > b.py; chmod +x new.py; ln -sf b.py link; rm kind; printf a.py > kind; printf 'a\\0c' > image.png; "
        "echo K=2 > .env; echo y >> huge"
    )
    changed = {path for path, verdict in team.verdicts().items() if verdict != "accepted"}
    assert changed == {"b.py", "new.py", "old.py", "link", "kind", "image.png", ".env", "huge"}


def test_files_that_pass_through_a_filter(team):
    rot13 = "git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'"
    pointer = r"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 3\n"
    (team.folder / "lfs").write_text(f"printf '{pointer}' $(sha256sum | cut -c-64)")
    team.by_hand(f"{rot13}; git config filter.lfs.clean 'sh {team.folder}/lfs'")
    team.on_main("printf '*.enc filter=crypt\\n*.bin filter=lfs\\n' > .gitattributes; echo one > old.enc")
    team.accept("echo two | tee -a old.enc new.enc; printf big > model.bin")
    clone = team.clone()
    assert team.verdicts(folder=clone) == {
        "model.bin": "accepted",
        "old.enc": "changed since",
        "new.enc": "changed since",
    }
    by_hand(clone, rot13)
    assert team.verdicts(folder=clone) == dict.fromkeys(["model.bin", "old.enc", "new.enc"], "accepted")
    team.commit("echo three >> old.enc")
    assert team.verdicts(folder=team.checkout, base="main")["old.enc"] == "changed since"


@pytest.mark.parametrize(("undone", "left"), [("git checkout main long.txt", "new.txt"), ("rm new.txt", "long.txt")])
def test_half_of_a_rename_is_not_accepted(team, undone, left):
    team.accept("mv long.txt between.txt")
    team.accept("mv between.txt new.txt")
    team.commit(undone)
    assert team.verdicts() == {left: "changed since"}


def test_plans_one_after_the_other(team):
    team.accept("sed -i s/^5$/five/ long.txt; seq 50 70 > new.txt; mv b.py gone.py")
    second = team.deliver("sed -i s/five/FIVE/ long.txt; mv new.txt newer.txt; rm gone.py")
    team.accept("sed -i s/^30$/thirty/ long.txt; echo 71 >> newer.txt")
    assert team.verdicts() == dict.fromkeys(["long.txt", "newer.txt", "b.py"], "only approved")
    team.decide(second.id, "accept")
    team.by_hand("git reset --soft main; git commit -m Squashed")
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    assert team.verdicts() == dict.fromkeys(["long.txt", "newer.txt", "b.py"], "accepted")


def test_an_edit_between_two_plans_is_not_accepted(team):
    team.accept("sed -i s/^5$/five/ long.txt")
    team.commit("sed -i s/^15$/unseen/ long.txt")
    team.accept("sed -i s/^30$/thirty/ long.txt")
    assert team.verdicts() == {"long.txt": "changed since"}
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    assert team.verdicts() == {"long.txt": "changed since"}


def test_the_same_change_in_another_repository(team, team_in, tmp_path):
    team.accept("echo more >> a.py")
    other = team_in(tmp_path / "other")
    other.commit("echo more >> a.py")
    assert other.verdicts() == {"a.py": "in no plan"}


def test_only_one_project_counts_and_only_what_the_token_sees(team, server, project):
    team.accept("echo more >> a.py")
    outsider = server.person(f"outsider-{project}", project=f"beside-{project}", role="viewer").token
    admin = server.person(f"admin-{project}", admin=True).token
    assert team.verdicts(token=outsider) == {"a.py": "in no plan"}
    assert team.verdicts("--project", f"beside-{project}", token=admin) == {"a.py": "in no plan"}
    assert team.verdicts("--project", project, token=admin) == {"a.py": "accepted"}
    assert team.verdicts(token=team.agent.token) == {"a.py": "accepted"}
    for options, token, words in [((), admin, "sees several"), (("--project", project), outsider, "sees no project")]:
        ran = team.run(*options, token=token)
        assert (ran.exit_code, ran.stdout, words in ran.stderr) == (3, "", True)


def test_a_project_that_is_connected_at_a_subfolder(team):
    team.on_main("mkdir web; cp a.py b.py web")
    team.accept("echo more >> a.py", "a.py", root=team.checkout / "web")
    team.start("b.py", root=team.checkout / "web").run("true")
    team.commit("echo more | tee -a a.py b.py web/b.py")
    expected = {"web/a.py": "accepted", "web/b.py": "only approved", "a.py": "in no plan", "b.py": "in no plan"}
    assert team.verdicts(folder=team.clone() / "web") == expected


def test_submodules(team, tmp_path):
    library, git = new_checkout(tmp_path / "library"), "git -c protocol.file.allow=always"
    team.on_main(f"{git} submodule add {library} lib; git config -f .gitmodules submodule.lib.ignore all")
    team.accept("cd lib; echo more >> a.py; git commit -am Inner; git push origin HEAD:inner; cd ..; git add -f lib")
    clone = team.clone()
    assert team.verdicts(folder=clone) == {"lib": "changed since"}
    assert "only if it is checked out" in team.run(folder=clone).stdout
    by_hand(clone, f"{git} submodule update --init")
    assert team.verdicts(folder=clone) == {"lib/a.py": "accepted"}
    team.commit("cd lib; echo more >> b.py; git commit -am Unseen; cd ..; git add -f lib")
    assert team.verdicts(folder=team.checkout, base="main") == {"lib/a.py": "accepted", "lib/b.py": "changed since"}


def posted(team, diff):
    plan = team.agent.submit()
    team.reviewer.decide(plan, "approve").ok()
    team.agent.post(f"plans/{plan}/changes", {"diff": diff}).ok()
    team.agent.call("plan_complete", summary="Done.").ok()
    team.decide(plan, "accept")


def test_a_diff_that_the_agent_sent(team):
    team.commit("sed -i s/^5$/five/ long.txt; mv a.py moved.py; rm b.py; printf x > new; printf 'a\\0' > image")
    posted(team, team.by_hand("git diff main"))
    team.commit("sed -i s/^30$/thirty/ long.txt")
    posted(team, team.by_hand("git diff HEAD~"))
    team.by_hand("git reset --soft main; git commit -m Squashed")
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    assert team.verdicts() == dict.fromkeys(["long.txt", "a.py", "moved.py", "b.py", "new", "image"], "accepted")


def test_of_such_a_diff_the_lines_count_and_not_the_ids(team):
    team.commit("echo harmful >> a.py; echo harmful > new; rm long.txt")
    diff = team.by_hand("git diff main").replace("+harmful", "+harmless").replace("-40\n", "-other\n")
    posted(team, diff)
    assert team.verdicts() == {"a.py": "changed since", "new": "changed since", "long.txt": "only approved"}


def test_a_submodules_commit_needs_the_approvers_of_the_files_that_it_changes(team, server, project, tmp_path):
    library, git = new_checkout(tmp_path / "library"), "git -c protocol.file.allow=always"
    team.on_main(f"{git} submodule add {library} lib")
    by_hand(library, "echo more >> a.py; git commit -am Inner")
    team.accept(f"{git} submodule update --remote", "lib")
    clone = team.clone()
    by_hand(clone, f"{git} submodule update --init")
    for approvers, expected in [("1", {"lib": "accepted"}), ("2", {"lib/a.py": "changed since"})]:
        assert server.run("protect", "add", "**/a.py", "--approvers", approvers, "--project", project).returncode == 0
        assert team.verdicts("--protected", folder=clone) == expected
