"""What the command prints, and how it fails."""

from markdown_it import MarkdownIt

from tests.support.working import by_hand
from tidepool.client.api import Client


def test_as_a_job_runs_it_with_a_viewers_token(team, server, project):
    work = team.accept("echo more >> a.py", "a.py")
    viewer = server.person(f"viewer-{project}", project=project, role="viewer")
    team.commit("echo more >> b.py")
    ran = server.run("check", "--base", "origin/main", cwd=team.clone(), TIDEPOOL_TOKEN=viewer.token, FORCE_COLOR="")
    day = team.reviewer.get(f"plans/{work.id}")["decision"]["at"][:10]
    assert (ran.returncode, ran.stderr) == (1, "")
    assert ran.stdout.splitlines() == [
        "in no plan     b.py",
        f"accepted       a.py  ({work.id})",
        "",
        f"{work.id}  Add rate limiting",
        f"            Accepted by {team.reviewer.name} on {day}. {server.url}/plans/{work.id}/",
        "",
        "1 of 2 changed files is not accepted: 1 in no plan.",
    ]


def test_only_names_are_sent_and_many_go_in_several_requests(team, monkeypatch):
    sent, post = [], Client.post
    team.accept("for n in $(seq 30); do echo private $n > file-$n; done")
    monkeypatch.setattr(Client, "post", lambda client, path, body: sent.append(body) or post(client, path, body))
    monkeypatch.setattr("tidepool.check.records._REQUEST_CHARACTERS", 100)
    names = [f"file-{number}" for number in range(1, 31)]
    assert team.verdicts() == dict.fromkeys(names, "accepted")
    assert [set(body) for body in sent] == [{"project", "paths"}] * 3
    assert sorted(path for body in sent for path in body["paths"]) == sorted(names)


def test_protected_paths_only(team, server, project):
    team.accept("mkdir infra; echo 1 > infra/main.tf", "infra/")
    team.commit("echo more >> a.py")
    assert "protects no paths" in team.run("--protected").stdout
    for pattern in ("infra/", "deploy/keys/"):
        assert server.run("protect", "add", pattern, "--project", project).returncode == 0
    assert team.verdicts("--protected") == {"infra/main.tf": "accepted"}
    team.commit("mv infra/main.tf main.tf; ln -s elsewhere deploy; mkdir Infra; touch Infra/x")
    assert team.verdicts("--protected") == {"deploy": "in no plan", "Infra/x": "in no plan"}


def test_odd_names_are_matched_and_stay_text(team):
    names = [
        "-rf",
        "a b ",
        "`x` | [y](z) <b>",
        "@all #1",
        "new\nline",
        "\x1b[2J",
        "back\\slash",
        "e\u0301",
        "\udce9",
        "*",
    ]
    work = team.start()
    for name in names:
        (team.checkout / name).write_text("text\n")
    work.run("git add -A; git commit -m Work")
    work.close("plan_complete", summary="Done.")
    team.decide(work.id, "accept")
    shown = [*names[:4], "new<U+000A>line", "<U+001B>[2J", "back\\slash", "e\u0301", "\\xe9", "*"]
    assert team.verdicts() == dict.fromkeys(shown, "accepted")
    inline = [part for block in MarkdownIt().parse(team.run("--markdown").stdout) for part in block.children or ()]
    assert {part.type for part in inline} == {"text", "code_inline", "link_open", "link_close"}
    assert {part.content for part in inline if part.type == "code_inline"} >= set(shown)

    team.commit("echo text > back%5Cslash")  # the server has one name for both
    assert sorted(verdict for name, verdict in team.verdicts().items() if "slash" in name) == ["accepted", "in no plan"]


def test_a_summary_too_long_for_a_job_keeps_what_is_not_accepted(team, monkeypatch):
    team.accept("echo more | tee -a a.py b.py", "a.py", "b.py")
    team.commit("touch z.py")
    monkeypatch.setattr("tidepool.cli.check._LIST_BYTES", 20)
    ran = team.run("--markdown")
    assert ran.exit_code == 1
    assert "### In no plan\n\n- `z.py`\n\nAnother 2 files are not listed" in ran.stdout


def test_gits_settings_and_the_folder_change_nothing(team):
    team.commit("echo '* -diff' > .gitattributes; mv a.py c.py; mkdir sub; touch sub/x")
    clone = team.clone()
    settings = "diff.relative=true diff.renames=copies diff.external=false diff.orderFile=/none color.ui=always"
    by_hand(clone, f"for each in {settings}; do git config ${{each/=/ }}; done; git replace HEAD origin/main")
    (clone / "b.py").write_text("not committed")
    expected = dict.fromkeys([".gitattributes", "a.py", "c.py", "sub/x"], "in no plan")
    assert team.verdicts(folder=clone / "sub") == expected


def test_a_branch_with_no_changes_passes(team):
    ran = team.run()
    assert (ran.exit_code, ran.stdout) == (0, "The branch's commits change no files.\n")


def test_what_keeps_it_from_checking_has_its_own_status(team, tmp_path):
    def refused(words, **options):
        ran = team.run(**{"folder": team.checkout, "base": "main", **options})
        assert (ran.exit_code, ran.stdout, len(ran.stderr.splitlines())) == (3, "", 1), ran.output
        assert words in ran.stderr

    refused("token", token="tpp_wrong")
    refused("There is no token", TIDEPOOL_TOKEN=None)
    for base in ("nothing", "", "--all", "^main", "main..work", "main:a.py", "\x1b[2J"):
        refused("no branch, tag or commit", base=base)
    refused("not in a git checkout", folder=tmp_path)
    team.accept("sed -i s/^5$/five/ long.txt")
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    refused("fetch-depth: 0", folder=team.clone("--depth 1"))
    team.by_hand("git config uploadpack.allowFilter true")
    refused("without `--filter`", folder=team.clone("--filter=blob:none"), base="origin/main")
    refused("no commit in common", base=team.by_hand("git commit-tree -m Apart HEAD^{tree}").strip())
    team.on_main("touch other", "git merge main; git checkout main; git merge work~; git checkout work")
    refused("several merge bases")
