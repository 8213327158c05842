import pytest

from tests.support.operating import last_event, tidepool
from workplans.models import Project, ProtectedPath


def test_add_replace_list_and_remove(agent, rita, sam):
    tidepool("protect", "add", "./infra/", "--approvers", 2, "--from", "Sam", "--from", "rita")
    detail = {"project": "default", "pattern": "infra", "approvers": 2, "people": ["rita", "sam"]}
    assert last_event() == ("path.protected", "system", "cli", detail)
    assert tidepool("protect", "list").stdout.splitlines()[1].split() == ["default", "infra", "2", "rita,", "sam"]
    replaced = tidepool("protect", "add", "Infra", "--approvers", 3).stderr
    assert "Until now it needed rita and sam." in replaced
    assert "No plan can meet this rule yet" in replaced
    assert tidepool("protect", "remove", "infra/").exit_code == 0
    assert last_event()[::3] == ("path.unprotected", {"project": "default", "pattern": "infra"})
    assert "no rule for that pattern" in tidepool("protect", "remove", "infra").stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["/infra"], "from the checkout's root"),
        (["../infra"], "from the checkout's root"),
        (["!infra/dev"], "exception"),
        ([" "], "one line"),
        (["{a,b}" * 7], "braces"),
        (["infra", "--approvers", 0], "from 1 to"),
        (["infra", "--from", "nobody"], "no person named"),
        (["infra", "--approvers", 2, "--from", "rita", "--from", "RITA"], "a list of 1"),
        (["infra", "--project", "other"], "one of these: default"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(arguments, problem, agent, rita):
    assert problem in tidepool("protect", "add", *arguments).stderr
    assert not ProtectedPath.objects.exists()


def test_an_agent_may_not_run_the_command(agent):
    assert not agent.gate("run_command", command="tidepool protect remove infra")["allow"]


def test_in_admin(agent, admin, rita, browser_of):
    site, url = browser_of(admin), "/admin/workplans/protectedpath/"
    form = {"project": Project.objects.get().pk, "pattern": "infra/", "approvers": 2, "named": [rita.user.pk]}
    assert "a list of 1" in site.post(f"{url}add/", form).text
    site.post(f"{url}add/", {**form, "approvers": 1})
    assert last_event()[:3] == ("path.protected", "root", "admin")
    assert "has a rule for this pattern" in site.post(f"{url}add/", {**form, "approvers": 1, "named": []}).text
    rule = ProtectedPath.objects.get(pattern="infra", people=["rita"])
    site.post(f"{url}{rule.pk}/delete/", {"post": "yes"})
    assert last_event()[:3] == ("path.unprotected", "root", "admin")
