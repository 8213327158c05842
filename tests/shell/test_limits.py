import pytest

from workplans.shell import effects_of, why_not_read_only, written_paths
from workplans.shell.effects import Run
from workplans.shell.parser import MAX_LENGTH, MAX_PIPES


def test_the_longest_command_passes_and_a_longer_one_names_the_limit():
    command = "echo '" + "a" * (MAX_LENGTH - 7) + "'"
    assert why_not_read_only(command) is None
    assert "262,144 characters" in why_not_read_only(command + " ")


def test_a_long_plan_passes_whatever_syntax_it_quotes():
    plan = "| `rm -rf $(x)` | cout << a == b |\n" * 5000
    assert why_not_read_only(f"tidepool submit - <<'EOF'\n{plan}EOF") is None
    assert why_not_read_only(f"tidepool call plan_exit '{plan}'") is None
    assert why_not_read_only(f"tidepool call plan_exit '{plan}' | tee a")
    assert written_paths(f"cat > a.cpp <<'EOF'\n{plan}EOF\nrm b") == ["a.cpp", "b"]


@pytest.mark.parametrize(("opening", "closing"), [("( ", " )"), ("echo $( ", " )"), ("env ", "")])
def test_nesting_has_a_limit(opening, closing):
    assert why_not_read_only(opening * 10 + "ls" + closing * 10) is None
    assert "nested more than 32" in why_not_read_only(opening * 100 + "ls" + closing * 100)


def test_pipes_have_a_limit():
    assert why_not_read_only("ls" + " | cat" * MAX_PIPES) is None
    assert "first 1,000" in why_not_read_only("ls" + " | cat" * (MAX_PIPES + 1))


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("ls " + "a " * 30_000, id="words"),
        pytest.param("for i in a b c d; do " * 20 + "ls" + "; done" * 20, id="loops"),
    ],
)
def test_work_has_a_limit(command):
    assert "20,000 steps" in why_not_read_only(command)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("ls|" * 80_000, id="unfinished pipeline"),
        pytest.param(")" * 250_000, id="errors"),
        pytest.param("x=ab;" + "x=$x$x;" * 200 + "sed $x", id="doubling value"),
        pytest.param("sed " + "{a,b}" * 200, id="braces"),
        pytest.param("cat " + "<<a " * 500, id="open here-documents"),
        pytest.param("cat <<" + "E" * 1015 + "\n", id="long delimiter"),
    ],
)
def test_what_would_explode_is_refused(command):
    assert why_not_read_only(command)
    assert written_paths(command) == []


def test_a_loop_does_not_parse_a_long_broken_script_in_every_round():
    effects = effects_of("for i in a b c d; do bash -c 'make; " + "echo ${!x}; " * 2000 + "'; done")
    assert sum(isinstance(effect, Run) and effect.words == ["make"] for effect in effects) == 1
