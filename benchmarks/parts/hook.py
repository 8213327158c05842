"""The hook's process, from start to exit, beside Python's own start."""

import sys

from benchmarks import inputs, probes
from benchmarks.hooks import SESSION, SILENCE, Hook
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import TIDEPOOL
from benchmarks.timing import medians
from tidepool.connect.launcher import hook_command

_PYTHON, _ASKING, _SILENT = "`python -c pass`", "Hook, a shell command that the gate allows", "Hook, after a read"
_ELSEWHERE = "Hook, in a folder that is not connected"
_TRYING = "`tidepool try -- true`"


def measure(run: Run) -> None:
    with run.server() as server:
        hook = Hook(server)
        server.agent().call("plan_enter", goal="Hold the writes", session=SESSION)
        write = {"file_path": str(hook.project / "app.py"), "content": "x = 1\n" * 200}
        read = {"file_path": str(hook.project / "app.py")}
        # Once the hook has seen the hold, it lets a shell command through only if the server has answered.
        contenders = {
            "Hook, a write that the gate refuses": hook.probe(
                "PreToolUse", "/plans/", tool_name="Write", tool_input=write
            ),
            _ASKING: hook.probe(
                "PreToolUse", SILENCE, tool_name="Bash", tool_input={"command": inputs.shell_command(1)}
            ),
            _SILENT: hook.probe("PostToolUse", SILENCE, tool_name="Read", tool_input=read, tool_response={}),
            _ELSEWHERE: probes.process(
                ["sh", "-c", hook_command("claude", gating=True)], hook.env, server.folder, lambda said: not said, b"{}"
            ),
            _TRYING: probes.process([*TIDEPOOL, "try", "--", "true"], hook.env, hook.project, lambda said: not said),
            _PYTHON: probes.process([sys.executable, "-c", "pass"], hook.env, hook.project, lambda _: True),
            "`python -I -S -c pass`": probes.process(
                [sys.executable, "-I", "-S", "-c", "pass"], hook.env, hook.project, lambda _: True
            ),
        }
        times = medians(contenders, run.size(100, 15), burst=1)
    run.report.ratio("Hook process, with a request", times[_ASKING], _PYTHON, times[_PYTHON], 4.5)
    run.report.ratio("Hook process, with no request", times[_SILENT], _PYTHON, times[_PYTHON], 2)
    run.report.ratio(_TRYING, times[_TRYING], _PYTHON, times[_PYTHON], 10)
    run.report.table("The hook", ["Process", "Start to exit"], [[name, ms(time)] for name, time in times.items()])
