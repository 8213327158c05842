import os
import subprocess
import sysconfig

from tidepool.protocol.invocation import command_line

LOCAL = "http://127.0.0.1:8000"


def test_it_runs_when_the_program_is_not_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    assert "tidepool" in subprocess.check_output(command_line("--version", LOCAL), shell=True, text=True)
    assert command_line("demo", "https://example.com") == "TIDEPOOL_URL=https://example.com tidepool demo"


def test_it_is_short_when_it_can_be(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert command_line("demo", LOCAL) == "tidepool demo"
