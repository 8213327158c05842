import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(max_length=64, unique=True)),
                (
                    "strict",
                    models.BooleanField(
                        default=False, help_text="Held whenever it has no executing plan, and refused unplanned files."
                    ),
                ),
                (
                    "relay",
                    models.BooleanField(default=False, help_text="May pass on a decision that a person gave in chat."),
                ),
                ("token_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("last_seen_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("window_start", models.BigIntegerField(default=0, editable=False)),
                ("window_calls", models.IntegerField(default=0, editable=False)),
                ("todos_stamp", models.CharField(default="", editable=False, max_length=32)),
                ("todos_seen_by", models.TextField(editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approve", "Approve"),
                            ("request_changes", "Request changes"),
                            ("reject", "Reject"),
                            ("pause", "Pause"),
                            ("resume", "Resume"),
                            ("cancel", "Cancel"),
                        ],
                        max_length=20,
                    ),
                ),
                ("revision", models.IntegerField()),
                ("by", models.CharField(max_length=150)),
                ("via", models.CharField(max_length=10)),
                ("note", models.TextField(blank=True)),
                (
                    "user_said",
                    models.TextField(blank=True, help_text="The person's words, when the agent relayed them."),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("collected_at", models.DateTimeField(blank=True, help_text="When the agent was told.", null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="PersonalToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(blank=True, max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("hint", models.CharField(editable=False, help_text="The token's first characters.", max_length=12)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=12, unique=True, verbose_name="ID")),
                ("goal", models.TextField()),
                ("scope", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planning", "Planning"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("executing", "Executing"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("rejected", "Rejected"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="planning",
                        max_length=20,
                    ),
                ),
                (
                    "in_force",
                    models.BooleanField(
                        default=True, help_text="Open, or stopped by a person and the agent has not been told yet."
                    ),
                ),
                ("revision", models.IntegerField(default=0, help_text="0 until a plan is submitted.")),
                ("submitted_revision", models.IntegerField(default=0, help_text="Later ones come from modifications.")),
                (
                    "from_markdown",
                    models.BooleanField(default=False, help_text="Its steps and files were read out of text."),
                ),
                ("steps_done", models.IntegerField(default=0)),
                ("steps_total", models.IntegerField(default=0)),
                ("outcome", models.TextField(blank=True, help_text="The agent's closing summary.")),
                (
                    "enforced",
                    models.BooleanField(default=False, help_text="Its session's calls come through the gate."),
                ),
                (
                    "checkout_watched",
                    models.BooleanField(default=False, help_text="The hook reports what git sees change."),
                ),
                ("root", models.TextField(blank=True, help_text="The project's folder, as the gate was told.")),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "active_at",
                    models.DateTimeField(default=django.utils.timezone.now, help_text="The last sign of life."),
                ),
                ("waiting_since", models.DateTimeField(blank=True, null=True)),
                ("approved_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="plans", to="workplans.agent"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workplans.decision",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="plans", to="workplans.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FileChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("lines_added", models.IntegerField(blank=True, null=True)),
                ("lines_removed", models.IntegerField(blank=True, null=True)),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="file_changes", to="workplans.plan"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Deviation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("modification", "Modification"),
                            ("reported", "Reported"),
                            ("skipped_step", "Skipped step"),
                            ("unplanned_file", "Unplanned file"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                            ("recorded", "Recorded"),
                        ],
                        db_index=True,
                        default="recorded",
                        max_length=10,
                    ),
                ),
                ("step_number", models.IntegerField(blank=True, null=True)),
                ("description", models.TextField(help_text="For a modification, the step's new description.")),
                ("files", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("verification", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "before",
                    models.JSONField(default=dict, help_text="The step's description, files and verification then."),
                ),
                ("decided_by", models.CharField(blank=True, max_length=150)),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "user_said",
                    models.TextField(blank=True, help_text="The person's words, when the agent relayed them."),
                ),
                ("collected_at", models.DateTimeField(blank=True, help_text="When the agent was told.", null=True)),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="deviations", to="workplans.plan"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="decision",
            name="plan",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="workplans.plan"
            ),
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.IntegerField()),
                ("step_number", models.IntegerField(blank=True, null=True)),
                ("quote", models.TextField(blank=True)),
                (
                    "occurrence",
                    models.IntegerField(default=0, help_text="Which of the places that the quote matches, from 0."),
                ),
                ("text", models.TextField()),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("collected_at", models.DateTimeField(blank=True, help_text="When the agent was told.", null=True)),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="comments", to="workplans.plan"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="CommandRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("command", models.TextField()),
                (
                    "succeeded",
                    models.BooleanField(help_text="Unknown for a command left in the background.", null=True),
                ),
                ("outdated", models.BooleanField(default=False, help_text="A file was written after it ran.")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="command_runs", to="workplans.plan"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PlanFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("create", "Create"), ("modify", "Modify"), ("test", "Test")], max_length=10
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="files", to="workplans.plan"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("reviewer", "Reviewer")], default="reviewer", max_length=10
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="memberships", to="workplans.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("action", models.CharField(max_length=40)),
                ("actor", models.CharField(max_length=150)),
                (
                    "actor_kind",
                    models.CharField(
                        choices=[("person", "Person"), ("agent", "Agent"), ("system", "System")], max_length=6
                    ),
                ),
                ("via", models.CharField(max_length=10)),
                ("revision", models.IntegerField(blank=True, null=True)),
                ("sequence", models.BigIntegerField(help_text="Its place in its chain, from 1.")),
                ("previous_hash", models.CharField(blank=True, max_length=64)),
                ("hash", models.CharField(max_length=64)),
                ("detail", models.TextField(help_text="JSON, exactly as it is hashed.")),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="workplans.agent",
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="workplans.plan",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="workplans.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField(editable=False)),
                ("service", models.CharField(editable=False, max_length=100)),
                (
                    "label",
                    models.CharField(
                        blank=True, help_text="What to call it, since its URL is never shown.", max_length=100
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="destinations", to="workplans.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "alert destination",
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="agents", to="workplans.project"
            ),
        ),
        migrations.CreateModel(
            name="ReadOnlyTool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=256)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="read_only_tools",
                        to="workplans.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "read-only tool",
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(blank=True, max_length=256)),
                (
                    "todos_stamp",
                    models.CharField(blank=True, help_text="The todo list that it last saw.", max_length=32),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to="workplans.agent",
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to="workplans.plan",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TodoItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=256, verbose_name="ID")),
                ("position", models.BigIntegerField()),
                ("content", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("in_progress", "In progress"), ("completed", "Completed")],
                        max_length=12,
                    ),
                ),
                (
                    "priority",
                    models.CharField(choices=[("high", "High"), ("medium", "Medium"), ("low", "Low")], max_length=6),
                ),
                (
                    "dropped",
                    models.BooleanField(default=False, help_text="Left out of a write while it was still open."),
                ),
                ("created_at", models.TextField()),
                ("updated_at", models.TextField()),
                ("session", models.TextField(help_text="The session that wrote it; none for a person.", null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="todos",
                        to="workplans.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("plan.submitted", "A plan waits for approval"),
                            ("modification.requested", "A change to a step waits for approval"),
                            ("plan.stalled", "A plan has stalled"),
                            ("plan.completed", "A plan was completed"),
                            ("plan.rejected", "A plan was rejected"),
                            ("plan.cancelled", "A plan was cancelled"),
                        ],
                        max_length=30,
                    ),
                ),
                ("title", models.TextField()),
                ("body", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("retrying", "Retrying"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("error", models.CharField(blank=True, help_text="Why the last attempt failed.", max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, default=django.utils.timezone.now, null=True, verbose_name="next attempt"
                    ),
                ),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                (
                    "quiet_since",
                    models.DateTimeField(blank=True, help_text="For a stall, the plan's last sign of life.", null=True),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="workplans.destination"
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="alerts", to="workplans.plan"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="alerts_due")
                ],
            },
        ),
        migrations.CreateModel(
            name="PlanRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("digest", models.CharField(help_text="SHA-256 of the text, in UTF-8.", max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField(help_text="The plan as JSON, exactly as it is hashed.")),
                (
                    "plan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="workplans.plan",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("plan", "number"), name="one_revision_per_number")],
            },
        ),
        migrations.CreateModel(
            name="PlanStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField(help_text="The step's id within its plan.")),
                ("position", models.IntegerField()),
                ("description", models.TextField()),
                ("files", models.JSONField(default=list)),
                ("depends_on", models.JSONField(default=list)),
                ("verification", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("completed", "Completed"), ("skipped", "Skipped")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("verification_result", models.TextField(blank=True)),
                (
                    "evidence",
                    models.CharField(
                        blank=True,
                        choices=[("observed", "Observed"), ("failed", "Failed"), ("reported", "Reported")],
                        max_length=10,
                    ),
                ),
                ("completed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "plan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="workplans.plan",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [models.UniqueConstraint(fields=("plan", "number"), name="one_step_per_number")],
            },
        ),
        migrations.AddIndex(
            model_name="plan",
            index=models.Index(condition=models.Q(("in_force", True)), fields=["agent"], name="plans_in_force"),
        ),
        migrations.AddIndex(
            model_name="plan",
            index=models.Index(fields=["project", "status"], name="plans_by_status"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "project"), name="one_role_per_project"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("plan__isnull", False)), fields=["plan", "id"], name="events_of_plan"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("action", "todos.written"), _negated=True),
                fields=["action", "id"],
                name="events_by_action",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor_kind", "person")), fields=["actor", "id"], name="events_by_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("agent", "sequence"), name="one_event_per_link"),
        ),
        migrations.AddConstraint(
            model_name="readonlytool",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_mark_per_tool"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("agent", "key"), name="one_session_per_key"),
        ),
        migrations.AddConstraint(
            model_name="todoitem",
            constraint=models.UniqueConstraint(fields=("agent", "key"), name="one_todo_per_key"),
        ),
    ]
