import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workplans", "0004_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="comment",
            name="heading",
            field=models.TextField(blank=True, help_text="The part of the plan that the quote is in."),
        ),
        migrations.AddField(
            model_name="comment",
            name="kind",
            field=models.CharField(
                choices=[("comment", "Comment"), ("ask", "Ask"), ("edit", "Edit")], default="comment", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="comment",
            name="source_line",
            field=models.IntegerField(blank=True, help_text="Where the step or quote is in the Markdown.", null=True),
        ),
        migrations.AddField(
            model_name="comment",
            name="step_text",
            field=models.TextField(blank=True, help_text="The step in the plan's own words."),
        ),
        migrations.AddField(
            model_name="plan",
            name="struck_files",
            field=models.JSONField(blank=True, default=list, help_text="What a reviewer's edits took out of it."),
        ),
        migrations.AddField(
            model_name="planrevision",
            name="author",
            field=models.CharField(blank=True, help_text="The reviewer who edited it, if one did.", max_length=150),
        ),
        migrations.AlterField(
            model_name="alert",
            name="kind",
            field=models.CharField(
                choices=[
                    ("plan.submitted", "A plan waits for approval"),
                    ("modification.requested", "A change to a step waits for approval"),
                    ("question.asked", "A question waits for an answer"),
                    ("plan.stalled", "A plan has stalled"),
                    ("plan.completed", "A plan was completed"),
                    ("plan.rejected", "A plan was rejected"),
                    ("plan.cancelled", "A plan was cancelled"),
                ],
                max_length=30,
            ),
        ),
        migrations.AlterField(
            model_name="alert",
            name="plan",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="alerts",
                to="workplans.plan",
            ),
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "comment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="replies", to="workplans.comment"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "replies",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("options", models.JSONField(blank=True, default=list)),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "closed_at",
                    models.DateTimeField(
                        blank=True, help_text="When it was answered, or no longer needed to be.", null=True
                    ),
                ),
                ("answer", models.TextField(blank=True)),
                ("answered_by", models.CharField(blank=True, max_length=150)),
                ("collected_at", models.DateTimeField(blank=True, help_text="When the agent was told.", null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="questions", to="workplans.agent"
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to="workplans.plan",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to="workplans.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="questions", to="workplans.session"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(condition=models.Q(("closed_at", None)), fields=["project"], name="questions_open")
                ],
            },
        ),
    ]
