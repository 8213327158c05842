import pytest

from workplans.web.plan.listed_files import sweeping


@pytest.mark.parametrize("path", [".", "/", "*", "**", "**/*", "..", "../lib", "~/.ssh", "/etc/hosts", "/work/app"])
def test_the_whole_project_and_what_is_outside_it_are_sweeping(path):
    assert sweeping([path], "/work/app") == [path]


@pytest.mark.parametrize("path", ["src", "src/**", "*.py", ".env", "..rc", "/work/app/a.py", "../app/a.py"])
def test_a_part_of_the_project_is_not(path):
    assert sweeping([path], "/work/app") == []


def test_with_no_root_a_full_path_may_be_inside():
    assert sweeping(["/work/app/a.py", "../a.py", "/"], "") == ["../a.py", "/"]
