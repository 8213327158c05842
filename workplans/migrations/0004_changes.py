import hashlib
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def carry_over(apps: Any, schema_editor: Any) -> None:
    """Changed files get a checkout, and they and the unplanned ones an index key. Old runs stay out of date."""
    alias = schema_editor.connection.alias
    plans, changes, deviations, runs, checkouts = (
        apps.get_model("workplans", name).objects.using(alias)
        for name in ("Plan", "FileChange", "Deviation", "CommandRun", "Checkout")
    )
    for plan in plans.filter(pk__in=changes.values("plan")).only("root", "checkout_watched"):
        rows = list(changes.filter(plan=plan))
        source = "git" if plan.checkout_watched else "tools"
        checkout = checkouts.create(plan=plan, source=source, root=plan.root, file_count=len(rows))
        for row in rows:
            row.checkout, row.withheld = checkout, "not_shared"
            row.path_key, row.version = key(row.path), key(str(row.pk))
        changes.bulk_update(rows, ["checkout", "withheld", "path_key", "version"], batch_size=500)
    unplanned = list(deviations.filter(kind="unplanned_file").only("files"))
    for deviation in unplanned:
        deviation.path_key = key(deviation.files[0])
    deviations.bulk_update(unplanned, ["path_key"], batch_size=500)
    runs.filter(outdated=True).update(files_state="earlier")
    # PostgreSQL alters no table whose foreign keys still wait to be checked.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("workplans", "0003_sessions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(choices=[("git", "Git"), ("tools", "Tools"), ("posted", "Posted")], max_length=10),
                ),
                ("machine", models.CharField(blank=True, max_length=256)),
                ("root", models.TextField(blank=True)),
                (
                    "missing",
                    models.JSONField(blank=True, default=list, help_text="What could not be seen at the last report."),
                ),
                (
                    "settled",
                    models.BooleanField(default=True, help_text="The last part of the last report has arrived."),
                ),
                (
                    "base",
                    models.CharField(
                        blank=True, help_text="Stands for what git brought in from others.", max_length=64
                    ),
                ),
                ("overflowed", models.BooleanField(default=False, help_text="Files past the limit were left out.")),
                ("file_count", models.IntegerField(default=0)),
                ("patch_bytes", models.BigIntegerField(default=0)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="commandrun",
            name="files_state",
            field=models.CharField(blank=True, help_text="The plan's, when it ran.", max_length=32),
        ),
        migrations.AddField(
            model_name="commandrun",
            name="folder",
            field=models.TextField(blank=True, help_text="Where the line started, from the project's root."),
        ),
        migrations.AddField(
            model_name="comment",
            name="line",
            field=models.IntegerField(blank=True, help_text="Its text is the quote.", null=True),
        ),
        migrations.AddField(
            model_name="comment",
            name="path",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="comment",
            name="side",
            field=models.CharField(blank=True, choices=[("new", "New"), ("old", "Old")], max_length=3),
        ),
        migrations.AddField(
            model_name="comment",
            name="version",
            field=models.CharField(blank=True, help_text="The file's, when the comment was made.", max_length=32),
        ),
        migrations.AddField(
            model_name="decision",
            name="digest",
            field=models.CharField(
                blank=True, help_text="Of the changes that were accepted or sent back.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="moment",
            field=models.IntegerField(blank=True, help_text="The plan's, in which they were reviewed.", null=True),
        ),
        migrations.AddField(
            model_name="deviation",
            name="path_key",
            field=models.CharField(blank=True, help_text="Finds an unplanned file's Deviation.", max_length=32),
        ),
        migrations.AddField(
            model_name="filechange",
            name="after",
            field=models.CharField(blank=True, help_text="Git's id of this content.", max_length=64),
        ),
        migrations.AddField(
            model_name="filechange",
            name="before",
            field=models.CharField(blank=True, help_text="Git's id of the content at approval.", max_length=64),
        ),
        migrations.AddField(
            model_name="filechange",
            name="mode",
            field=models.CharField(blank=True, max_length=6),
        ),
        migrations.AddField(
            model_name="filechange",
            name="old_mode",
            field=models.CharField(blank=True, max_length=6),
        ),
        migrations.AddField(
            model_name="filechange",
            name="old_path",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="filechange",
            name="patch",
            field=models.TextField(blank=True, help_text="Unified hunks, against the file at approval."),
        ),
        migrations.AddField(
            model_name="filechange",
            name="patch_bytes",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="filechange",
            name="path_key",
            field=models.CharField(default="", max_length=32),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="filechange",
            name="since",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="filechange",
            name="status",
            field=models.CharField(
                blank=True,
                choices=[("added", "Added"), ("modified", "Modified"), ("deleted", "Deleted"), ("renamed", "Renamed")],
                help_text="Empty if it was not said.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="filechange",
            name="until",
            field=models.IntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="filechange",
            name="version",
            field=models.CharField(default="", help_text="Changes with the content.", max_length=32),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="filechange",
            name="withheld",
            field=models.CharField(
                blank=True,
                choices=[
                    ("not_shared", "The agent's machine does not share code."),
                    ("binary", "It is a binary file."),
                    ("secret", "It looks like a file of secrets, so its content is never kept."),
                    ("too_large", "Its changes are past the limit on size."),
                    ("ignored", "Git ignores it, so its content is never sent."),
                    ("outside", "It is outside the project, so its content is never sent."),
                    ("expired", "Its changes were deleted some time after the plan ended."),
                ],
                help_text="Why there is no patch.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="files_state",
            field=models.CharField(blank=True, help_text="The same whenever its files are the same.", max_length=32),
        ),
        migrations.AddField(
            model_name="plan",
            name="moment",
            field=models.IntegerField(
                default=0, help_text="Goes up when a step or the plan is completed, or sent back."
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="review",
            field=models.CharField(
                blank=True,
                choices=[("pending", "Pending"), ("accepted", "Accepted"), ("sent_back", "Sent back")],
                help_text="Of the result, if it has changes.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="search_is_stale",
            field=models.BooleanField(default=False, help_text="Files have changed since it was indexed."),
        ),
        migrations.AddField(
            model_name="planfile",
            name="real_path",
            field=models.TextField(
                blank=True,
                help_text="What it means through a symbolic link. Empty if none, null if not known.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="planstep",
            name="moment",
            field=models.IntegerField(blank=True, help_text="The plan's, which ended with this step.", null=True),
        ),
        migrations.AlterField(
            model_name="decision",
            name="kind",
            field=models.CharField(
                choices=[
                    ("approve", "Approve"),
                    ("request_changes", "Request changes"),
                    ("reject", "Reject"),
                    ("pause", "Pause"),
                    ("resume", "Resume"),
                    ("cancel", "Cancel"),
                    ("accept", "Accept"),
                    ("send_back", "Send back"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="filechange",
            name="plan",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="file_changes",
                to="workplans.plan",
            ),
        ),
        migrations.AddIndex(
            model_name="deviation",
            index=models.Index(fields=["plan", "path_key"], name="deviations_by_path"),
        ),
        migrations.AddIndex(
            model_name="deviation",
            index=models.Index(fields=["plan", "kind"], name="deviations_by_kind"),
        ),
        migrations.AddIndex(
            model_name="plan",
            index=models.Index(condition=models.Q(("review", "pending")), fields=["review"], name="plans_to_review"),
        ),
        migrations.AddIndex(
            model_name="plan",
            index=models.Index(condition=models.Q(("search_is_stale", True)), fields=["id"], name="plans_to_index"),
        ),
        migrations.AddField(
            model_name="checkout",
            name="plan",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="checkouts", to="workplans.plan"
            ),
        ),
        migrations.AddField(
            model_name="filechange",
            name="checkout",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="files", to="workplans.checkout"
            ),
        ),
        migrations.AddIndex(
            model_name="filechange",
            index=models.Index(fields=["plan", "path_key"], name="changes_by_path"),
        ),
        migrations.AddIndex(
            model_name="filechange",
            index=models.Index(
                condition=models.Q(("patch_bytes__gt", 0)), fields=["plan"], name="changes_with_patches"
            ),
        ),
        migrations.AddField(model_name="commandrun", name="root", field=models.TextField(blank=True)),
        migrations.AddField(
            model_name="plan",
            name="checks",
            field=models.JSONField(blank=True, help_text="The commands under its heading on verification.", null=True),
        ),
        migrations.RunPython(carry_over),
        migrations.AlterField(
            model_name="filechange",
            name="checkout",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="files", to="workplans.checkout"
            ),
        ),
        migrations.RemoveField(
            model_name="commandrun",
            name="outdated",
        ),
    ]
