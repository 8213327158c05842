"""What leaves the machine, and what is kept on it."""

import zlib

import pytest

from tests.support.working import by_hand

SETTINGS = r"printf 'HOST=db\nUSER=app\nPIN=swordfish\n'"


def kept(work):
    return b"".join(zlib.decompress(path.read_bytes()) for path in work.stored() if "objects" in path.parts)


def test_without_sharing_there_are_names_and_counts(start):
    work = start(sharing=False)
    assert work.run("echo more >> a.py") == {"a.py": "not_shared"}
    assert (work.files["a.py"]["added"], work.files["a.py"]["patch"]) == (1, None)
    work.connect(True)
    assert work.run("true") == {"a.py": "+more"}


def test_nothing_is_shared_with_another_server_than_the_saved_one(start, hook):
    work = start()
    file = work.config / "connections.json"
    file.write_text(file.read_text().replace(hook.agent.url, "http://127.0.0.1:1"))
    assert work.run("echo more >> a.py") == {"a.py": "not_shared"}


@pytest.mark.parametrize("setup", ["true", "echo .env > .gitignore", "git add .; git commit -m Env"])
def test_a_secret_file_is_neither_sent_nor_kept_under_any_name(start, checkout, setup):
    by_hand(checkout, f"{SETTINGS} > .env; {setup}")
    work = start()
    work.run("echo key > tls.key; cp .env copy.txt; mv .env settings.txt; echo PORT=1 >> settings.txt")
    changed = work.run("echo DEBUG=1 >> settings.txt")
    assert {changed[path] for path in ("tls.key", "copy.txt", "settings.txt")} == {"secret"}
    assert "swordfish" not in str(work.diff) and b"swordfish" not in kept(work)


def test_nor_is_a_file_that_is_renamed_to_one(start, checkout):
    by_hand(checkout, f"{SETTINGS} > settings.txt; git add .; git commit -m Add")
    assert set(start().run("mv settings.txt .env; echo PORT=1 >> .env").values()) == {"secret"}


def test_secrets_in_a_patch_are_masked_and_lines_keep_their_numbers(start, checkout):
    key = ["-----BEGIN PRIVATE KEY-----", *(f"MIIE{n}" * 12 for n in range(12)), "-----END PRIVATE KEY-----"]
    (checkout / "fixture.py").write_text("\n".join(key) + "\n")
    work = start()
    changed = work.run(
        """sed -i s/MIIE6/MIIEx/ fixture.py; printf 'password = "hunter2"\\nf(token=token)\\n' >> a.py"""
    )
    assert changed == {"a.py": '+password = "[masked]" +f(token=token)', "fixture.py": "-[masked] +[masked]"}
    assert "MIIE" not in str(work.diff)


def test_a_large_diff_arrives_in_parts_and_a_huge_patch_as_counts(start):
    work = start()
    work.run("for n in 1 2 3 4; do seq 100000 > part$n; done; seq 300000 > huge")
    counts = {path: (file["added"], file["withheld"] or None) for path, file in work.files.items()}
    assert counts == {"huge": (300_000, "too_large"), **{f"part{n}": (100_000, None) for n in (1, 2, 3, 4)}}
    assert work.diff["complete"]


@pytest.mark.parametrize("make", ["head -c 10000000 /dev/urandom", "head -c 700000 /dev/urandom | base64"])
def test_writes_to_a_large_file_do_not_pile_up(start, checkout, make):
    by_hand(checkout, f"{make} > data.db")
    work = start()
    for number in range(10):
        assert list(work.run(f"echo {number} >> data.db")) == ["data.db"]
        assert sum(path.stat().st_size for path in work.stored()) < 4_000_000


def test_snapshots_go_when_the_plan_is_cancelled(start, live_reviewer, hook_of):
    work, other = start(), start(hook=hook_of("claude", session="two"))
    other.run("true")
    work.run("echo draft > c.py")
    work.run("echo more > c.py")
    live_reviewer.decide(work.id, "cancel").ok()
    work.hook.send("Stop-first")
    assert b"draft" not in kept(work) and other.run("echo x > c.py") == {"c.py": "-more +x"}
    live_reviewer.decide(other.id, "cancel").ok()
    other.hook.send("Stop-first")
    assert work.stored() == list(work.config.glob("memory/plan-*")) == []


def test_snapshots_stay_until_the_result_is_accepted(start, live_reviewer):
    work = start()
    work.run("echo more >> a.py")
    work.complete_step()
    work.close("plan_complete", summary="Done")
    assert work.stored()
    live_reviewer.decide(work.id, "accept", digest=work.diff["digest"]).ok()
    work.hook.send("Stop-first")
    assert work.stored() == []
