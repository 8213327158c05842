from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


def note_gated_sessions(apps: Any, editor: Any) -> None:
    """Until now only the plan knew that its sessions' calls came through the gate."""
    sessions = apps.get_model("workplans", "Session").objects.using(editor.connection.alias)
    sessions.filter(plan__gated=True).update(seen_at=models.F("created_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("workplans", "0002_search"),
    ]

    operations = [
        migrations.RenameField(model_name="plan", old_name="enforced", new_name="gated"),
        migrations.AddField(
            model_name="agent",
            name="plan_after",
            field=models.PositiveIntegerField(
                blank=True,
                default=0,
                help_text="With no plan, it may change this many files for each prompt. Give 0 for no limit.",
                validators=[django.core.validators.MaxValueValidator(1000)],
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="breached",
            field=models.BooleanField(default=False, help_text="Something was written that the gate had not allowed."),
        ),
        migrations.AlterField(
            model_name="plan",
            name="gated",
            field=models.BooleanField(default=False, help_text="Its sessions' calls come through the gate."),
        ),
        migrations.AddField(
            model_name="plan",
            name="machine",
            field=models.CharField(blank=True, help_text="Where that folder is.", max_length=256),
        ),
        migrations.AddField(
            model_name="session",
            name="branch",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="changed_files",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="What it has changed with no plan since the last prompt, for `plan_after`.",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="client",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="session",
            name="continues",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="workplans.session",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="inherited",
            field=models.BooleanField(default=False, help_text="The plan came from the session that it continues."),
        ),
        migrations.AddField(
            model_name="session",
            name="machine",
            field=models.CharField(blank=True, max_length=256),
        ),
        migrations.AddField(
            model_name="session",
            name="possible_plans",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Plans that may have been its own. They can hold it, but never free it.",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="root",
            field=models.TextField(blank=True, verbose_name="checkout"),
        ),
        migrations.AddField(
            model_name="session",
            name="seen_at",
            field=models.DateTimeField(
                blank=True, help_text="When a call of it last came through the gate.", null=True
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="state",
            field=models.CharField(
                choices=[("open", "Open"), ("continued", "Continued"), ("ended", "Ended")],
                default="open",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="deviation",
            name="kind",
            field=models.CharField(
                choices=[
                    ("modification", "Modification"),
                    ("reported", "Reported"),
                    ("skipped_step", "Skipped step"),
                    ("unplanned_file", "Unplanned file"),
                    ("unapproved_write", "Unapproved write"),
                    ("changed_while_held", "Changed while held"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["agent", "seen_at"], name="sessions_by_last_call"),
        ),
        migrations.AlterField(
            model_name="agent",
            name="relay",
            field=models.BooleanField(
                default=False,
                help_text="May pass on a decision that a person gave in chat. You have only its word for that.",
            ),
        ),
        migrations.RunPython(note_gated_sessions, migrations.RunPython.noop),
    ]
