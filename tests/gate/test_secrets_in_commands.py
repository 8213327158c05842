"""No argument of a command reaches the record, and its fuller text expires."""

import logging
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from tests.support.conversations import Conversation
from tests.support.delivering import Work, plan_of
from tests.support.states import everything_stored
from tidepool.protocol.secrets import mask_eagerly
from workplans.delivery import trying
from workplans.events import call_texts
from workplans.evidence import checks, tried
from workplans.models import CallText, Event, Plan, TriedRun
from workplans.support.logs import SafeFormatter
from workplans.web import refused_calls
from workplans.web.plan import timeline

SECRET = "Zq7madeUp"
EVIDENT = [
    "mysql -u root -p{} shop",
    "curl -u ana:{} -X POST https://example.com",
    'curl -H "X-API-Key: {}" -d a=1 https://example.com',
    "DB_PASS={} make deploy",
    "sshpass -p {} ssh host",
    "redis-cli -a {} flushall",
    "docker login -u ana -p {}",
    "openssl enc -pass pass:{} -out a",
]
ALIKE = [
    "mysql --password={} shop",
    "mysql -e 'use shop; drop table a' -p{}",
    "mysqldump -h db \\\n  -p{} shop",
    "psql postgresql://ana:{}@db/shop",
    "psql 'host=db password={} user=ana'",
    "PGPASSWORD={} psql",
    "redis-cli --pass {} flushall",
    "redis-cli -u redis://:{}@db flushall",
    "redis-cli AUTH {}",
    "sshpass -p{} ssh host",
    "docker login -p={} example.com",
    "docker login --password {} example.com",
    "curl -sSu ana:{} example.com",
    "curl --proxy-user 'ana:{}' example.com",
    "curl -H 'Authorization: Bearer {}' example.com",
    "curl -H 'Authorization: {}' example.com",
    "curl -H 'Cookie: {}' example.com",
    "curl -H 'PRIVATE-TOKEN: {}' example.com",
    "curl -H 'Ocp-Apim-Subscription-Key: {}' example.com",
    "deploy --token={}",
    "deploy --db-pass {}",
    "SSHPASS={} sshpass -e ssh host",
    "export STRIPE_KEY={}",
    "SECRET_KEY_BASE={} rails s",
    "aws configure set aws_secret_access_key {}",
    "git clone https://{}@example.com/a.git",
    "rsync a rsync://ana:{}@host/x",
]
HIDDEN = [
    "./deploy.sh {}",
    "rsync a rsync://ana:{}@host/x",
    "rsync a b {}@host:x",
    "rsync rsync://ana:{}@host in/",
    "cp a s3://key:{}@bucket/x",
    "{}",
    "{}=1 make",
    "git {}",
    "sort --{} -o a",
    "echo {} > .env",
    "cat > .env <<END\n{}\nEND",
    "echo 'never closed {}",
    "if {} ((( ;;",
    "bash -c 'vault login {}'",
    "tidepool user add {}",
    "psql -c \"alter role a password '{}'\"",
]
POWERSHELL = ["$env:DB = '{}'; npm start", "Set-Content a {}", "[Net]::Login('{}')", "Connect-It -With {} ("]


def expire():
    for model in (CallText, TriedRun):
        model.objects.update(at=timezone.now() - timedelta(days=8))
    call_texts.delete_old()
    trying.outline_old_runs()


def test_no_argument_of_a_refused_or_bypassing_command_is_kept(agent):
    chat = Conversation(agent, "one")
    chat.submit()
    lines = [(line, "bash") for line in EVIDENT + HIDDEN] + [(line, "powershell") for line in POWERSHELL]
    for line, shell in lines:
        assert not chat.shell(line.format(SECRET), shell=shell)["allow"], line
        chat.report("ran", command=line.format(SECRET), verdict="refused", shell=shell)
    for action in ("gate.refused", "gate.bypassed"):
        assert Event.objects.filter(action=action).count() == len(lines)
    assert [table for table, rows in everything_stored().items() if SECRET in str(rows)] == ["CallText"]
    expire()
    assert SECRET not in str(everything_stored())


@pytest.mark.parametrize("line", EVIDENT + ALIKE)
def test_the_fuller_text_is_masked(line):
    assert mask_eagerly(line.format(SECRET)) == line.format("[masked]")


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("curl -u ana:{} example.com", "123456"),
        ("curl -u 'ana:{}' example.com", "two words"),
        ("curl -H 'Cookie: {}' example.com", "a=1; id=2"),
        ("psql postgres://ana:{}@db/shop", "p@ss/word"),
        ("mysql -p{} shop", "a,b\\&c"),
        ("DB_PASS={} make", "'a b'"),
    ],
)
def test_all_of_an_odd_secret_is_masked(line, secret):
    assert mask_eagerly(line.format(secret)) == line.format("[masked]")


@pytest.mark.parametrize(
    "line",
    [
        "mkdir -p a/b",
        "docker run -u 1000:1000 -p 80:80 a",
        "The password is required.",
        "mysql shop; mkdir -pv a",
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:8000/a@b',
        "git clone ssh://git@example.com/a.git",
    ],
)
def test_ordinary_text_is_not_masked(line):
    assert mask_eagerly(line) == line


def test_pages_show_the_text_while_it_lasts_and_then_the_outline(agent):
    chat = Conversation(agent, "one")
    plan = Plan.objects.get(key=chat.submit())
    chat.shell("git push origin one")
    chat.shell("git push origin two")
    chat.report("ran", command="git push origin two", verdict="refused")
    shown = [(call.target, call.ran_anyway) for call in refused_calls.under(plan)]
    assert shown == [("git push origin two", True), ("git push origin one", False)]
    assert timeline.of(plan, whole=False).entries[-1].words.endswith("git push origin two")
    expire()
    call = refused_calls.under(plan)[0]
    assert (call.target, call.reason) == ("git push …", "Writes were held. `git push …` makes a change.")
    assert call.has_expired


def test_a_powershell_outline_names_only_what_was_typed(agent):
    chat = Conversation(agent, "one")
    chat.submit()
    chat.shell("Remove-Item a; git push origin", shell="powershell")
    assert Event.objects.get(action="gate.refused").data["target"] == "pwsh …; Remove-Item …; git push …"


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("DB={} pytest -q tests/api", "DB=… pytest -q tests/api"),
        ("./login {} && pytest tests/api", "… … && pytest tests/api"),
        ("mysql -p{} && pytest tests/api", "mysql … && pytest tests/api"),
    ],
)
def test_a_checks_run_keeps_only_what_the_check_needs(agent, reviewer, line, kept):
    work = Work(agent, reviewer, plan_of(("a.py", "pytest tests/api")))
    work.run(line.format(SECRET))
    assert Event.objects.get(action="command.observed").data["command"] == kept
    expire()
    assert SECRET not in str(everything_stored())
    assert work.checks == {"pytest tests/api": "observed"}


def test_a_try_expires_and_still_speaks_for_its_check(agent):
    chat, planless = Conversation(agent, "one"), Conversation(agent, "two")
    plan = Plan.objects.get(key=chat.submit(plan_of(("a.py", "pytest tests/api"))))
    planless.report("start")
    for each in (chat, planless):
        each.report("ran", command=f"tidepool try -- env DB={SECRET} pytest tests/api", succeeded=False)
        each.report("ran", command=f"tidepool try -- ./login {SECRET}", succeeded=True)
    assert TriedRun.objects.count() == 4
    assert SECRET not in str(everything_stored()["Event"])
    expire()
    assert SECRET not in str(everything_stored())
    assert [check.before for check in tried.mark(plan, checks.of(plan))] == [False]


def test_a_fault_in_the_gate_is_logged_without_its_message():
    error = ValueError(f"Can't read {SECRET}")
    record = logging.LogRecord("django.request", logging.ERROR, "", 0, "Failed", (), (ValueError, error, None))
    record.request = SimpleNamespace(path="/api/v1/gate")
    assert SafeFormatter().format(record) == "Failed\nTraceback (most recent call last):\nValueError"
