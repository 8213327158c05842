"""An accepted change stays accepted when the base moves, and only while it is the same change."""

import pytest

ACCEPTED, CHANGED = {"long.txt": "accepted"}, {"long.txt": "changed since"}


@pytest.mark.parametrize(
    "then", ["git rebase main", "git merge main", "git checkout --detach main; git merge --no-ff work", "true"]
)
def test_the_base_changes_other_lines_of_the_file(team, then):
    team.accept("sed -i 's/^10$/ten/; 30d; 35a new' long.txt")
    team.on_main("sed -i '1i first\ns/^12$/twelve/' long.txt; chmod +x long.txt; echo more >> b.py", then)
    assert team.verdicts() == ACCEPTED


def test_what_a_rebase_slips_in_is_not_accepted(team):
    team.accept("sed -i '10a check()' long.txt")
    team.on_main("sed -i s/^30$/thirty/ long.txt")
    for edit in ("/check/d; 20a check()", "s/check/ check/", "s/thirty/30/", "/check/p", "s/check()/&\\r/"):
        team.commit(f"sed -i '{edit}' long.txt")
        assert team.verdicts() == CHANGED, edit
        team.by_hand("git reset --hard HEAD~")


def test_a_conflict_that_is_resolved_by_keeping_both_sides(team):
    team.accept("echo ours >> long.txt")
    team.on_main("echo theirs >> long.txt", "git merge main || true")
    team.commit("sed -i '/^[<=>]/d' long.txt")
    assert team.verdicts() == ACCEPTED
    team.commit("sed -i /theirs/d long.txt")
    assert team.verdicts() == CHANGED


def test_a_change_that_has_landed_does_not_count_a_second_time(team):
    team.accept("echo 'grant()' >> long.txt")
    team.by_hand("git branch -f main")
    team.commit("echo 'grant()' >> long.txt")
    assert team.verdicts() == CHANGED


def test_deleting_a_file_that_the_base_has_changed_since(team):
    team.accept("rm long.txt")
    team.on_main("echo needed >> long.txt", "git merge main || git rm long.txt; git commit -m Merge")
    assert team.verdicts() == CHANGED


def test_rebases_between_plans_and_after_them(team):
    team.accept("sed -i s/^5$/five/ long.txt")
    team.on_main("sed -i s/^10$/ten/ long.txt")
    team.accept("sed -i s/^15$/fifteen/ long.txt")
    assert team.verdicts() == ACCEPTED
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    assert team.verdicts() == ACCEPTED


def test_a_branch_on_top_of_one_that_has_been_squashed_into_the_base(team):
    team.accept("sed -i s/^5$/five/ long.txt")
    team.accept("sed -i s/^15$/fifteen/ long.txt")
    team.on_main("sed -i s/^10$/ten/ long.txt", "true")
    team.on_main("git merge --squash work~", "git rebase --onto main work~")
    assert team.verdicts() == ACCEPTED


def test_two_plans_side_by_side_that_are_merged(team):
    team.accept("sed -i s/^5$/five/ long.txt")
    team.by_hand("git checkout -b side main")
    team.accept("sed -i s/^15$/fifteen/ long.txt")
    team.by_hand("git checkout work; git merge side")
    assert team.verdicts() == ACCEPTED


@pytest.mark.parametrize("plans", [2, 3])
def test_plans_that_take_turns_at_a_file_in_one_folder(team, plans):
    works = [team.start("long.txt") for _ in range(plans)]
    for line, work in zip(range(3, 40, 6), works * 2, strict=False):
        work.run(f"sed -i s/^{line}$/changed-{line}/ long.txt")
    for work in works:
        work.close("plan_complete", summary="Done.")
    team.commit("true")
    for work in works[1:]:
        team.decide(work.id, "accept")
    assert team.verdicts() != ACCEPTED
    team.decide(works[0].id, "accept")
    assert team.verdicts() == ACCEPTED
    team.by_hand("echo slipped in >> long.txt; git commit -a --amend -m Change")
    assert team.verdicts() == CHANGED


def test_the_base_renames_the_file(team):
    team.accept("sed -i s/^5$/five/ long.txt")
    team.on_main("mv long.txt longer.txt; echo 41 >> longer.txt", "true")
    team.on_main("mv longer.txt longest.txt")
    assert team.verdicts() == {"longest.txt": "accepted"}


def test_the_plan_renames_a_file_that_the_base_changes(team):
    team.accept("mv long.txt new.txt; sed -i s/^5$/five/ new.txt")
    team.on_main("sed -i s/^20$/twenty/ long.txt")
    assert team.verdicts() == {"long.txt": "accepted", "new.txt": "accepted"}
