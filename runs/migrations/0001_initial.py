import uuid

import django.utils.timezone
from django.db import migrations, models

import runs.models.trigger
import runs.models.usage


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("file", models.FileField(upload_to="attachments")),
                ("content_type", models.CharField(max_length=40)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("token_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("job", models.JSONField()),
                ("is_turn", models.BooleanField(default=True)),
                ("source", models.FileField(upload_to="sources")),
                ("description", models.JSONField(default=dict, editable=False)),
                ("report", models.JSONField(null=True)),
                ("acknowledged", models.PositiveIntegerField(default=0)),
                ("stored_bytes", models.PositiveBigIntegerField(default=0)),
                ("is_salvaging", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("launched_at", models.DateTimeField(null=True)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("sealed", models.TextField(blank=True, editable=False)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("key", models.CharField(max_length=200)),
                ("title", models.CharField(max_length=200)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("type", models.CharField(max_length=40)),
                ("at", models.DateTimeField()),
                ("data", models.JSONField()),
            ],
            options={
                "ordering": ["seq"],
            },
        ),
        migrations.CreateModel(
            name="Firing",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("key", models.CharField(max_length=300)),
                ("summary", models.CharField(max_length=300)),
                ("deliveries", models.PositiveIntegerField(default=0)),
                ("was_polled", models.BooleanField(default=False)),
                ("input", models.JSONField(null=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("event", models.JSONField(default=dict, editable=False)),
                ("number", models.PositiveIntegerField(null=True)),
                ("url", models.TextField(blank=True)),
                ("is_irrelevant", models.BooleanField(default=False)),
                ("is_answered", models.BooleanField(default=False)),
                ("replies", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("started", "Started"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("tries", models.PositiveIntegerField(default=0)),
            ],
            options={
                "verbose_name": "log entry",
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=100)),
                (
                    "role",
                    models.CharField(choices=[("web", "Web"), ("worker", "Worker")], max_length=10),
                ),
                ("up_since", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                ("id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("capacity", models.PositiveIntegerField(default=0)),
                ("has_sandboxes", models.BooleanField(default=True)),
                ("is_draining", models.BooleanField(default=False)),
                ("secret_key", models.CharField(max_length=64)),
                ("encryption_keys", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("searched_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant")], max_length=10
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("settled_at", models.DateTimeField(null=True)),
                ("reserved", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
                ("held_until", models.DateTimeField()),
                ("request_bytes", models.PositiveIntegerField()),
                ("lowered_by", models.CharField(blank=True, max_length=40)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
                ("failure_code", models.CharField(blank=True, max_length=40)),
                ("failure", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="MonthlySpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField(default=runs.models.usage.this_month)),
                ("cost", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
                ("hosted_cost", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
                (
                    "warned_at_budget",
                    models.DecimalField(decimal_places=4, max_digits=12, null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("event", models.CharField(max_length=40)),
                ("payload", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("dropped", "Dropped"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("next_try_at", models.DateTimeField(null=True)),
                ("result", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Notifier",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("callback", "Callback"), ("slack", "Slack"), ("email", "Email")],
                        max_length=20,
                    ),
                ),
                ("events", models.JSONField(default=list)),
                ("repositories", models.JSONField(default=list)),
                ("is_enabled", models.BooleanField(default=True, verbose_name="enabled")),
                ("url", models.CharField(blank=True, max_length=2000)),
                ("sealed", models.TextField(blank=True, editable=False)),
                ("channel", models.CharField(blank=True, max_length=100)),
                ("recipients", models.JSONField(default=list)),
                ("busy_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="OfferedTool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("provider", models.CharField(max_length=40)),
                ("remote_name", models.TextField(blank=True)),
                ("writes", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("call", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("question", "Question"),
                            ("approval", "Approval"),
                            ("publish", "Publish"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField()),
                ("work_digest", models.CharField(blank=True, max_length=64)),
                ("expires_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("answered", "Answered"),
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("lapsed", "Lapsed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("answer", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pull", models.CharField(db_index=True, max_length=300)),
                ("merge_base", models.CharField(max_length=64)),
                ("changes", models.JSONField(default=dict, editable=False)),
                ("verdict", models.JSONField(default=dict, editable=False)),
                ("submissions", models.PositiveIntegerField(default=0)),
                ("diff", models.TextField(blank=True)),
                ("is_posted", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("create_pr", "Create PR"),
                            ("update_pr", "Update PR"),
                            ("review", "Review Code"),
                            ("plan", "Plan"),
                            ("babysit", "Babysit"),
                            ("local_dev", "Local Dev"),
                        ],
                        max_length=20,
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("model_spec", models.JSONField(default=dict, editable=False)),
                ("skills", models.JSONField(default=dict, editable=False)),
                ("sealed", models.TextField(blank=True, editable=False)),
                ("uses_hosted_key", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                ("origin", models.JSONField(default=dict, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("exhausted", "Exhausted"),
                            ("needs_input", "Needs input"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("phase", models.CharField(default="prepare", max_length=40)),
                ("delivery", models.JSONField(default=dict, editable=False)),
                ("progress", models.JSONField(default=dict, editable=False)),
                ("host", models.CharField(blank=True, max_length=100)),
                ("has_turn", models.BooleanField(default=False)),
                ("branch_key", models.CharField(blank=True, max_length=2000)),
                ("has_branch", models.BooleanField(default=False)),
                ("step_number", models.PositiveIntegerField(default=0)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("next_wake_at", models.DateTimeField(null=True)),
                ("deadline_at", models.DateTimeField(null=True)),
                ("paused_at", models.DateTimeField(null=True)),
                ("takes_messages", models.BooleanField(default=True)),
                ("ending", models.JSONField(default=dict, editable=False)),
                ("figures", models.JSONField(default=dict, editable=False)),
                ("last_seq", models.PositiveIntegerField(default=0)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("searches", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
            ],
        ),
        migrations.CreateModel(
            name="Sandbox",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("provider", models.CharField(max_length=20)),
                ("host", models.CharField(blank=True, max_length=100)),
                ("idle_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_spare", models.BooleanField(default=False)),
                ("machine_id", models.CharField(blank=True, max_length=200)),
                ("kept_until", models.DateTimeField(null=True)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("sleeps_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SetupCache",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("key", models.CharField(max_length=64)),
                ("archive", models.FileField(upload_to="caches")),
                ("used_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Steering",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="StepItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveSmallIntegerField()),
                ("value", models.JSONField(null=True)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["index"],
            },
        ),
        migrations.CreateModel(
            name="StepRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                ("name", models.CharField(max_length=40)),
                ("settings", models.JSONField(default=dict)),
                ("for_each", models.JSONField(null=True)),
                ("concurrency", models.PositiveSmallIntegerField()),
                ("max_items", models.PositiveSmallIntegerField()),
                ("continue_on_failure", models.BooleanField()),
                ("sealed", models.TextField(blank=True, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                        ],
                        default="pending",
                        max_length=20,
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ToolUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("call", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64)),
                ("reply", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("github", "GitHub"),
                            ("cron", "Schedule"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=20,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("hourly_cap", models.PositiveIntegerField(default=60)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("due_at", models.DateTimeField(db_index=True, editable=False, null=True)),
                ("cron", models.CharField(blank=True, max_length=200)),
                (
                    "timezone",
                    models.CharField(default="UTC", max_length=64, verbose_name="time zone"),
                ),
                ("input", models.JSONField(blank=True, default=dict)),
                ("sealed", models.TextField(blank=True, editable=False)),
                ("repo", models.CharField(blank=True, max_length=200, verbose_name="repository")),
                ("events", models.JSONField(default=runs.models.trigger.usual_events)),
                ("label", models.CharField(default="pullsmith", max_length=100)),
                ("mention", models.CharField(default="@pullsmith", max_length=100)),
                ("include_drafts", models.BooleanField(default=False)),
                ("quiet_seconds", models.PositiveIntegerField(default=15)),
                ("poll_seconds", models.PositiveIntegerField(default=60)),
                (
                    "github_credential",
                    models.CharField(blank=True, max_length=100, verbose_name="GitHub credential"),
                ),
                ("polling", models.JSONField(default=dict, editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("base_sha", models.CharField(max_length=64)),
                ("patch", models.FileField(upload_to="work")),
                ("digest", models.CharField(max_length=64)),
                ("changed_files", models.JSONField(default=list)),
                ("diff", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="WorkflowRun",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                ("input", models.JSONField(null=True)),
                ("origin", models.JSONField(default=dict, editable=False)),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("exhausted", "Exhausted"),
                            ("needs_input", "Needs input"),
                        ],
                        default="running",
                        max_length=20,
                    ),
                ),
                ("ending", models.JSONField(default=dict, editable=False)),
                ("next_wake_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="WorkflowStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                ("name", models.CharField(max_length=40)),
                ("settings", models.JSONField(default=dict)),
                ("for_each", models.JSONField(null=True)),
                ("concurrency", models.PositiveSmallIntegerField()),
                ("max_items", models.PositiveSmallIntegerField()),
                ("continue_on_failure", models.BooleanField()),
            ],
            options={
                "ordering": ["position"],
                "abstract": False,
            },
        ),
    ]
