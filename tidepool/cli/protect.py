"""`tidepool protect`."""

import click

from tidepool.cli.serverside import PROJECT, PROJECT_OR_ALL, database, find_project, say
from tidepool.cli.terminal import print_table


@click.group()
def protect() -> None:
    """Protect paths, so that they are written only under a plan that the right people approved."""


@protect.command()
@click.argument("glob")
@click.option(
    "--approvers", type=int, default=1, show_default=True, metavar="N", help="How many different people must approve."
)
@click.option(
    "--from", "names", multiple=True, metavar="NAME", help="Count only this person's approval. Repeat it for more."
)
@PROJECT
def add(glob: str, approvers: int, names: tuple[str, ...], project: str | None) -> None:
    """Protect a file, a folder or a glob, given from the checkout's root.

    Quote a glob, as in '**/migrations/*.py'. Adding the same one again replaces its rule.
    """
    with database() as operator:
        from workplans.protection import quorum, rules

        found = find_project(project)
        before = rules.find(found, glob)
        rule = rules.add(operator, found, glob, approvers, names)
        was = f" Until now it needed {before.demand}." if before and before.demand != rule.demand else ""
        say(f"In {found.name}, a write to {rule.pattern} needs a plan approved by {rule.demand}.{was}")
        if obstacle := quorum.obstacle(rule):
            say(obstacle)


@protect.command("list")
@PROJECT_OR_ALL
def list_paths(project: str | None) -> None:
    """List the protected paths, and say where approvals expire."""
    with database():
        from workplans.models import Project
        from workplans.plans import expiry
        from workplans.protection import quorum, rules

        projects = [find_project(project)] if project else list(Project.objects.order_by("name"))
        found = [rule for each in projects for rule in rules.of(each.pk)]
        rows = [
            [rule.project.name, rule.pattern, str(rule.approvers), ", ".join(rule.people) or "any reviewer"]
            for rule in found
        ]
        remarks = [f"{rule.pattern}: {obstacle}" for rule in found if (obstacle := quorum.obstacle(rule))]
        remarks += [expiry.described(each) for each in projects if each.approval_minutes]
    if rows:
        print_table(["PROJECT", "PATH", "APPROVERS", "FROM"], rows)
    else:
        say("No path is protected. Add one with `tidepool protect add`.")
    for remark in remarks:
        say(remark)


@protect.command()
@click.argument("glob")
@PROJECT
def remove(glob: str, project: str | None) -> None:
    """Remove the rule for a path."""
    with database() as operator:
        from workplans.protection import rules

        rules.remove(operator, find_project(project), glob)
    say(f"Removed {glob}")


@protect.command()
@click.argument("after")
@PROJECT
def expire(after: str, project: str | None) -> None:
    """Let approvals expire: pause a running plan that is idle for longer than AFTER.

    Give a time such as 90m, 8h or 2d, or `never`.
    """
    with database() as operator:
        from workplans.plans import expiry

        found = find_project(project)
        expiry.set_limit(operator, found, expiry.read(after))
        say(expiry.described(found))
