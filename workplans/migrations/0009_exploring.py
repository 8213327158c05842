import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workplans", "0008_seen_revisions"),
    ]

    operations = [
        # Each read-only mark becomes a pattern for just that tool.
        migrations.RemoveConstraint(model_name="readonlytool", name="one_mark_per_tool"),
        migrations.RenameModel(old_name="ReadOnlyTool", new_name="AllowedPattern"),
        migrations.AlterModelOptions(name="allowedpattern", options={}),
        migrations.RenameField(model_name="allowedpattern", old_name="name", new_name="pattern"),
        migrations.AlterField(
            model_name="allowedpattern",
            name="pattern",
            field=models.CharField(
                help_text="A command's leading words, as in “flask routes *”, or a tool's name, as in “mcp__github__get_*”.",
                max_length=256,
            ),
        ),
        migrations.AlterField(
            model_name="allowedpattern",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="allowed", to="workplans.project"
            ),
        ),
        migrations.AddField(
            model_name="allowedpattern",
            name="kind",
            field=models.CharField(
                choices=[("tool", "tool"), ("tools", "tools"), ("command", "command")], default="tool", max_length=10
            ),
        ),
        migrations.AddConstraint(
            model_name="allowedpattern",
            constraint=models.UniqueConstraint(fields=("project", "pattern"), name="each_pattern_once"),
        ),
        migrations.CreateModel(
            name="TriedRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("command", models.TextField()),
                ("folder", models.TextField(blank=True, help_text="Where the line started, from the project's root.")),
                ("root", models.TextField(blank=True)),
                ("succeeded", models.BooleanField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "plan",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tried_runs",
                        to="workplans.plan",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tried_runs", to="workplans.session"
                    ),
                ),
            ],
        ),
    ]
