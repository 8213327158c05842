import pytest

from workplans.shell import effects_of
from workplans.shell.effects import Doubt, Run


def runs(command):
    return [effect for effect in effects_of(command) if isinstance(effect, Run)]


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("sudo -u root env A=1 bash -lc 'uv run python -m tidepool user'", "sudo env bash uv python tidepool"),
        ("echo $(date) | xargs rm", "date echo xargs rm"),
        ("bash <<'EOF'\nmake\nEOF", "bash make"),
        ("cat <<'EOF' | sh\nmake\nEOF", "cat sh make"),
    ],
)
def test_programs_are_found_through_wrappers(command, programs):
    assert [run.words[0] for run in runs(command)] == programs.split()


@pytest.mark.parametrize(
    "command", ["(echo ${!x} && make)", "make ${!x}", "timeout --new 5 make", 'bash -c "make $unknown"']
)
def test_a_program_is_found_beside_what_is_not_understood(command):
    assert runs(command)[-1].words[0] == "make"
    assert any(isinstance(effect, Doubt) for effect in effects_of(command))


@pytest.mark.parametrize(
    ("command", "folder", "variables"),
    [
        ("cd api && DB=a pytest", "api", {"DB": "a"}),
        ("export A=1; B=2 env -C web C=3 sh -c 'cd ui; pytest'", "web/ui", {"A": "1", "B": "2", "C": "3"}),
        ("(cd api; export A=1); B=2 ls; pytest", "", {}),
    ],
)
def test_a_run_has_its_folder_and_variables(command, folder, variables):
    assert runs(command)[-1][:3] == (["pytest"], folder, variables)
