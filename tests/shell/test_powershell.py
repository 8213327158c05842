import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workplans.evidence.commands import Wanted
from workplans.shell import as_bash, why_not_read_only, written_paths


def line(script):
    return as_bash(script, "powershell")


def test_every_reader_passes(powershell_cases):
    objections = {script: why_not_read_only(line(script)) for script in powershell_cases["readers"]}
    assert {script: objection for script, objection in objections.items() if objection} == {}


def test_no_writer_passes(powershell_cases):
    scripts = powershell_cases["writers"] + powershell_cases["refused"]
    assert [script for script in scripts if not why_not_read_only(line(script))] == []


@pytest.mark.parametrize(
    "place", ["gci; {}", "if ($a) {{ {}\n}}", "gci | % {{ {}\n}}", "echo ({}\n)", "$a = @({}\n)", "gci # a\n{}"]
)
def test_no_writer_passes_inside_other_syntax(powershell_cases, place):
    assert why_not_read_only(line(place.format("git status"))) is None
    assert [each for each in powershell_cases["writers"] if not why_not_read_only(line(place.format(each)))] == []


@pytest.mark.parametrize(
    "script",
    [
        "rg -n 'a|b' -g '*.py' --glob=!x src",
        "gh pr view 1 --json title,body",
        "curl.exe -s https://example.com",
        "npm.cmd ls react",
        "where.exe git",
        "@'\n# Plan\n'@ | tidepool submit -",
        """.venv\\Scripts\\tidepool.exe call plan_status '{"full": true}'""",
    ],
)
def test_programs_pass_as_in_bash(script):
    assert why_not_read_only(line(script)) is None


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ('pwsh -Command "Get-Content a"', True),
        ("powershell.exe -NoProfile -ExecutionPolicy Bypass -c git status", True),
        ("powershell -c gci ';' ni b", False),
        ('pwsh -c "gc $X"', False),
        ("pwsh -c gc *", False),
        ("pwsh -NoExit -c gci", False),
        ("pwsh '-c gci'", False),
        ("echo 'ni b' | pwsh", False),
    ],
)
def test_powershell_is_read_from_bash(command, passes):
    assert (why_not_read_only(command) is None) == passes


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("'a' | Set-Content -Encoding utf8 src\\a.py", "src/a.py"),
        ("Add-Content -Value a -pa b", "b"),
        ("cd src; 'a' > b; cd ..; gci 2>> c", "src/b c"),
        ("cd src; ri C:\\work\\a.py, b -Recurse", "C:/work/a.py src/b"),
        ("$p = 'a.py'; (gc $p).Trim() | Out-File $p", "a.py"),
        ("Move-Item a.py -Destination b.py", "a.py b.py"),
        ("Rename-Item src\\a.py b.py", "src/a.py src/b.py"),
        ("copy a.py src\\", "src/a.py"),
        ("New-Item -ItemType File -Path src -Name a.py", "src/a.py"),
        ("iwr https://example.com -OutFile a", "a"),
        ("git restore src\\a.py", "src/a.py"),
        ("ni $env:USERPROFILE\\a", "~/a"),
        ("if ($a) { del b }", "b"),
        ("@'\n*** Begin Patch\n*** Add File: a.py\n*** End Patch\n'@ | apply_patch", "a.py"),
        ("Remove-Item a -WhatIf; gc b > $null", ""),
    ],
)
def test_written_paths(script, paths):
    assert written_paths(line(script)) == paths.split()


@pytest.mark.parametrize(
    ("check", "script", "shown"),
    [
        ("pytest -q", "pytest -q", True),
        ("pytest tests/a.py", "cd api; $env:CI = '1'; .\\.venv\\Scripts\\python.exe -m pytest tests\\a.py", True),
        ("pytest tests\\a.py", "pytest tests\\a.py", True),
        ("npm test", "npm.cmd test && echo done", True),
        ("pytest", "pytest 2>&1 | Select-Object -Last 5", True),
        ("pytest", "pytest | Select-Object -First 5", False),
        ("pytest", "pytest | findstr passed", False),
        ("pytest", "pytest; echo done", False),
        ("pytest", "pytest || echo failed", False),
        ("pytest", "gci || pytest", False),
        ("pytest", "if ($a) { exit }; pytest", False),
        ("Invoke-Pester", "Invoke-Pester", False),
        ("Test-Path a", "Test-Path a", False),
    ],
)
def test_what_a_successful_line_shows(check, script, shown):
    assert [seen.is_shown for seen in Wanted([check]).in_line(line(script))] == [shown]


PIECES = [*"'\"`$(){}[]@#;|&,.=<> \n-%?", "gci", "ni b", "$a", "if", "@'\n", "\n'@", "é", "1"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gets_an_answer(script):
    assert why_not_read_only(line(script)) != ""
    assert all(written_paths(line(script)))


@pytest.mark.parametrize("script", ["(" * 500 + "gci" + ")" * 500, "gci;" * 5000, "1" + " + 1" * 400])
def test_a_script_past_a_limit_is_refused(script):
    assert "split it up" in why_not_read_only(line(script))


def test_bash_does_not_load_the_grammar():
    code = "import sys, workplans.shell as s; s.why_not_read_only('ls'); print('tree_sitter_powershell' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("line", ["$_.Trim()", "[System.IO.File]::ReadAllText('a')"])
def test_a_refused_method_is_named_whole(line):
    assert why_not_read_only(as_bash(line, "powershell")).startswith(f"`{line}` uses a method")
