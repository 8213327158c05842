"""Checks the labels of the PowerShell cases, and what the reader assumes, by running them in scratch folders."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.needs import need
from workplans.shell.powershell.commands import AMBIGUOUS, CMDLETS
from workplans.shell.programs import PROGRAMS

# Each case gets a session and a folder of its own. It prints the cases that reported an error.
RUN_EACH = """
foreach ($case in Get-Content -Raw cases.json | ConvertFrom-Json) {
    $session = [powershell]::Create()
    $null = $session.AddCommand('Set-Location').AddArgument($case.folder).Invoke()
    $session.Commands.Clear()
    try { $null = $session.AddScript($case.script).Invoke() } catch { $case.script }
    if ($session.Streams.Error.Count) { $case.script }
    $session.Dispose()
}
"""


@pytest.fixture
def run(tmp_path):
    pwsh = need(os.environ.get("TIDEPOOL_PWSH") or shutil.which("pwsh"), "PowerShell (pwsh, or TIDEPOOL_PWSH)")
    (tmp_path / "home").mkdir()
    environment = {
        "HOME": str(tmp_path / "home"),
        "PATH": f"{os.path.dirname(pwsh)}:/usr/bin:/bin",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "GIT_OPTIONAL_LOCKS": "0",
    }

    def run(script):
        command = [pwsh, "-NoProfile", "-NonInteractive", "-Command", script]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    return run


def contents(folder):
    return {
        path.relative_to(folder): (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if path.name != "index"  # git's cache
    }


def changing(scripts, run, tmp_path):
    """The scripts that change their folder, and the text of those that report an error."""
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    for name, text in {"a.txt": "one\ntwo\nthree\n", "src/b.py": "def b(): ...\n", "c.json": '{"name": "c"}'}.items():
        (project / name).write_text(text)
    made = run("cd project; git init -q --template=; git add .; git -c user.name=a -c user.email=a@a commit -qm a")
    assert made.returncode == 0, made.stderr
    folders = [shutil.copytree(project, tmp_path / str(index)) for index in range(len(scripts))]
    cases = [
        {"folder": str(folder), "script": script.replace("GIT.exe", "git")}  # as it is named outside Windows
        for folder, script in zip(folders, scripts, strict=True)
    ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    failed = run(RUN_EACH).stdout
    before = contents(project)
    return [script for script, folder in zip(scripts, folders, strict=True) if contents(folder) != before], failed


def test_the_readers_run_and_change_nothing(powershell_cases, run, tmp_path):
    assert changing(powershell_cases["readers"], run, tmp_path) == ([], "")


def test_every_writer_changes_its_folder(powershell_cases, run, tmp_path):
    changed, _ = changing(powershell_cases["writers"], run, tmp_path)
    assert [script for script in powershell_cases["writers"] if script not in changed] == []


def test_no_alias_means_something_else(run):
    aliases = dict(map(str.split, run('Get-Alias | % { "$($_.Name) $($_.Definition)" }').stdout.splitlines()))
    assert aliases["gci"] == "Get-ChildItem"
    for alias, meaning in aliases.items():
        if alias in CMDLETS:
            assert CMDLETS[alias] is CMDLETS[meaning.lower()], alias
        else:
            assert alias not in PROGRAMS or alias in AMBIGUOUS, alias


def test_the_listed_parameters_are_switches_where_powershell_says_so(run):
    names = ",".join({cmdlet.name for cmdlet in CMDLETS.values()})
    found = run(
        f"gcm {names} -ea 0 | % {{ $c = $_.Name; $_.Parameters.Values | % {{ $s = $_.SwitchParameter; "
        '@($_.Name) + $_.Aliases | % { "$c $_ $s" } } }'
    )
    rows = [row.split() for row in found.stdout.splitlines()]
    assert len(rows) > 500
    for name, parameter, is_switch in rows:
        assert CMDLETS[name.lower()].takes_value.get(parameter) != (is_switch == "True"), (name, parameter)


@pytest.mark.parametrize(
    ("script", "succeeds"),
    [
        ("false 2>&1 | Select-Object -Last 1", False),
        ("false && echo a", False),
        ("false; echo a", True),
        ("Test-Path a", True),
    ],
)
def test_the_exit_status_is_as_the_evidence_assumes(run, script, succeeds):
    assert (run(script).returncode == 0) == succeeds
