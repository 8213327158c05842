"""`tidepool try` in the real bubblewrap, as a user who is not root."""

import json
import os
import shutil
import signal
import socket

import pytest

from tests.support.needs import need
from tidepool.sandbox import linux

pytestmark = pytest.mark.slow

OLD_BUBBLEWRAP = """#!/bin/sh
case "$*" in *--overlay-src*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac
exec {bwrap} "$@"
"""
NO_NAMESPACES = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n"
NO_SANDBOX = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n'


def with_bubblewrap(user, script):
    user.write(user.top / "bin/bwrap", script.format(bwrap=shutil.which("bwrap")))
    (user.top / "bin/bwrap").chmod(0o755)
    return {"PATH": f"{user.top}/bin:{user.env['PATH']}"}


def test_pytest_npm_test_and_a_compile_leave_the_checkout_as_it_was(user):
    need(user.run(user.python, "-m", "pytest", "--version").returncode == 0, "pytest for the system's Python")
    for program in ("npm", "cc"):
        need(user.run("sh", "-c", f"command -v {program}").returncode == 0, program)
    user.write("test_a.py", "def test_a(tmp_path):\n    open('left.txt', 'w').close()\n    (tmp_path / 'b').touch()\n")
    user.write("package.json", json.dumps({"scripts": {"test": "node test.js"}}))
    user.write(
        "test.js",
        "require('fs').writeFileSync('coverage.txt', '');"
        "console.log(require('child_process').execSync('ls coverage.txt') + '')",
    )
    user.write("main.c", '#include <stdio.h>\nint main(void) { puts("compiled"); return 0; }\n')
    before = user.everything()
    assert user.tries("id -u").stdout.strip() != "0"
    for command, shows in [
        ([user.python, "-m", "pytest"], "1 passed"),
        (["npm", "test"], "coverage.txt"),
        (["sh", "-c", "cc main.c -o main && ./main"], "compiled"),
    ]:
        ran = user.run(*user.trying, *command)
        assert ran.returncode == 0 and shows in ran.stdout, ran
    assert user.everything() == before


def test_writes_work_from_a_subfolder_and_none_lasts(user):
    before = user.everything()
    line = """echo two >> a.txt; cat a.txt; rm -r ../.git; mkdir -p ~/.cache/tool; touch "$TMPDIR/$NAME"; ls -A .."""
    ran = user.tries(line, cwd=user.project / "src", env={"NAME": f"{user.top.name}.left"})
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "one\ntwo\nsrc\n", "")
    assert user.everything() == before and not os.path.exists(f"{user.top}.left")
    assert user.tries("grep ' / ' /proc/self/mounts | tail -1 | cut -d' ' -f4").stdout.startswith("ro")


def test_streams_variables_and_the_exit_status_pass_through(user):
    ran = user.run(*user.trying, "A=b", "sh", "-c", "cat; echo $A >&2; exit 7", input="in")
    assert (ran.returncode, ran.stdout, ran.stderr) == (7, "in", "b\n")
    missing = user.run(*user.trying, "no-such-program")
    assert missing.returncode in (126, 127) and "tidepool try: " in missing.stderr


def test_a_file_given_as_input_is_not_written(user):
    with open(user.project / "src/a.txt") as file:
        assert user.tries("cat; echo two > /dev/stdin", stdin=file).stdout == "one\n"
    assert (user.project / "src/a.txt").read_text() == "one\n"


def test_it_runs_with_its_input_closed(user):
    assert user.run("sh", "-c", '"$@" <&-', "sh", *user.trying, "cat", "src/a.txt").stdout == "one\n"


def test_no_listener_outside_is_reached_but_its_own_are(user):
    code = """
import socket, sys
def reaches(family, address):
    try:
        socket.socket(family).connect(address)
    except OSError:
        return False
    return True
print(reaches(socket.AF_INET, ("127.0.0.1", int(sys.argv[1]))), reaches(socket.AF_UNIX, sys.argv[2]))
own = socket.create_server(("127.0.0.1", 0))
one, other = socket.socketpair()
one.send(b"pair")
print(reaches(socket.AF_INET, own.getsockname()), other.recv(4).decode())
try:
    socket.socketpair(type=socket.SOCK_DGRAM)
except PermissionError:
    print("no datagrams")
"""
    path = user.home / "service.sock"
    with socket.create_server(("127.0.0.1", 0)) as service, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(path))
        local.listen()
        path.chmod(0o777)
        command = [user.python, "-c", code, str(service.getsockname()[1]), path]
        assert user.run(*command).stdout == "True True\nTrue pair\n"
        assert user.run(*user.trying, *command).stdout == "False False\nTrue pair\nno datagrams\n"


def test_tidepools_folders_and_token_are_hidden(user):
    user.write(user.home / ".config/tidepool/connections.json", "{}")
    user.write(user.home / ".local/share/tidepool/secret-key", "secret")
    user.write("secret-key", "secret")
    line = 'find ~ -type f; cat secret-key 2>/dev/null || true; echo "[$TIDEPOOL_TOKEN]"; cat src/a.txt'
    ran = user.tries(line, env={"TIDEPOOL_TOKEN": "secret", "TIDEPOOL_DATA": str(user.project)})
    assert ran.stdout == "[]\none\n"


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_its_processes_end_with_it(user, ending):
    line = "setsid sleep 600 & echo up; read _"
    with user.start(*user.trying, "sh", "-c", line, env={"TMPDIR": str(user.top)}) as process:
        assert process.stdout.readline() == "up\n"
        if ending:
            process.send_signal(ending)
            assert process.wait(30) in (128 + ending, -signal.SIGKILL)
        assert process.communicate("\n", timeout=30) == ("", "")  # `sleep` would keep the pipes open


@pytest.mark.parametrize("overlay", [True, False])
def test_a_worktree_has_its_history(user, overlay):
    user.shell("git worktree add -q ../other")
    env = {} if overlay else with_bubblewrap(user, OLD_BUBBLEWRAP)
    assert user.tries("git log --format=%s", cwd=user.top / "other/src", env=env).stdout == "One\n"


def test_files_of_another_group_can_be_changed(user):
    need(user.ids, "root, to give the user a second group")
    user.shell("chgrp -R 4321 .")
    before = user.everything()
    ran = user.tries("echo two >> src/a.txt; touch src/b.txt; git add .; git status --short; cat src/a.txt")
    assert (ran.stdout, ran.stderr) == ("M  src/a.txt\nA  src/b.txt\none\ntwo\n", "")
    assert user.everything() == before


def test_with_no_overlay_the_project_is_read_only_and_it_says_so(user):
    line = 'mkdir -p "$XDG_CACHE_HOME"; cat src/a.txt; touch b.txt'
    ran = user.tries(line, env=with_bubblewrap(user, OLD_BUBBLEWRAP))
    assert (ran.returncode, ran.stdout) == (1, "one\n")
    assert "keeps the project read-only" in ran.stderr and "Read-only file system" in ran.stderr


@pytest.mark.parametrize(
    ("script", "env", "cure"),
    [
        (None, {"PATH": "/nowhere"}, "install bubblewrap"),
        (NO_NAMESPACES, {}, "No permissions to create new namespace"),
        (NO_NAMESPACES, {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, "escalated permissions"),
        (NO_SANDBOX, {}, "lasted"),
    ],
)
def test_with_no_working_sandbox_nothing_runs(user, script, env, cure):
    ran = user.run(*user.trying, "/bin/echo", "ran", env=env | (with_bubblewrap(user, script) if script else {}))
    assert (ran.returncode, ran.stdout) == (125, "")
    assert ran.stderr.startswith("tidepool try: Nothing was run.") and cure in ran.stderr
    assert sorted(os.listdir(user.project)) == [".git", "src"]


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor"),
        ("kernel/unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "max_user_namespaces="),
        ("user/max_user_namespaces", "100", "inside another sandbox"),
    ],
)
def test_the_cure_fits_the_kernels_settings(tmp_path, setting, value, cure):
    (tmp_path / setting).parent.mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    assert cure in linux.cure(str(tmp_path))
