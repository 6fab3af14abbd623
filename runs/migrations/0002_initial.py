import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.fields.json
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
        ("workspaces", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="attachment",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="block",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddConstraint(
            model_name="heartbeat",
            constraint=models.UniqueConstraint(fields=("host", "role"), name="one_beat_per_role"),
        ),
        migrations.AddField(
            model_name="memory",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="runs.conversation",
            ),
        ),
        migrations.AddField(
            model_name="monthlyspend",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="spend",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="calls",
                to="runs.monthlyspend",
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="notifier",
            name="credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workspaces.credential",
            ),
        ),
        migrations.AddField(
            model_name="notifier",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="notifier",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="log",
                to="runs.notifier",
            ),
        ),
        migrations.AddField(
            model_name="offeredtool",
            name="credential",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="workspaces.credential"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="answered_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="question",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.question",
            ),
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("phase", models.CharField(max_length=40)),
                ("preferred_host", models.CharField(max_length=100)),
                ("host", models.CharField(blank=True, max_length=100)),
                ("waits_since", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="block",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, to="runs.block"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="runs",
                to="runs.conversation",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="follows",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="github_credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workspaces.credential",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="model_credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workspaces.credential",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="search_credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workspaces.credential",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="ssh_credential",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workspaces.credential",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="started_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="run",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="review", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="offeredtool",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="offered_tools",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="events",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="attachment",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attachments",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="conversation",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="runs.conversation"
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="sandbox",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="runs.sandbox"
            ),
        ),
        migrations.AddField(
            model_name="setupcache",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="steering",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="steering", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="stepitem",
            name="run",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="step_item",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="steprun",
            name="block",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.block",
            ),
        ),
        migrations.AddField(
            model_name="stepitem",
            name="step",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="runs.steprun"
            ),
        ),
        migrations.AddField(
            model_name="tooluse",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tool_uses", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="trigger",
            name="block",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, to="runs.block"
            ),
        ),
        migrations.AddField(
            model_name="trigger",
            name="member",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="workspaces.membership",
            ),
        ),
        migrations.AddField(
            model_name="trigger",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="trigger",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="firings",
                to="runs.trigger",
            ),
        ),
        migrations.AddField(
            model_name="work",
            name="run",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="work", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="workflow",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="trigger",
            name="workflow",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                to="runs.workflow",
            ),
        ),
        migrations.AddField(
            model_name="workflowrun",
            name="started_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="workflowrun",
            name="workflow",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="runs",
                to="runs.workflow",
            ),
        ),
        migrations.AddField(
            model_name="workflowrun",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="steprun",
            name="workflow_run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="steps",
                to="runs.workflowrun",
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="workflow_run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.workflowrun",
            ),
        ),
        migrations.AddField(
            model_name="workflowstep",
            name="block",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="workflow_steps",
                to="runs.block",
            ),
        ),
        migrations.AddField(
            model_name="workflowstep",
            name="workflow",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="steps",
                to="runs.workflow",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.UniqueConstraint(
                fields=("workspace", "name"), name="one_block_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                fields=("workspace", "key"), name="one_conversation_per_key"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["conversation", "-id"], name="runs_memory_convers_460c40_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="monthlyspend",
            constraint=models.UniqueConstraint(
                fields=("workspace", "month"), name="one_spend_per_month"
            ),
        ),
        migrations.AddConstraint(
            model_name="notifier",
            constraint=models.UniqueConstraint(
                fields=("workspace", "name"), name="one_notifier_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                fields=["notifier", "-created_at", "-id"], name="runs_notifi_notifie_547fad_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("next_try_at__isnull", False)),
                fields=["next_try_at"],
                name="pending_notifications",
            ),
        ),
        migrations.AddField(
            model_name="slot",
            name="workspace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="workspaces.workspace",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["workspace", "-created_at", "-id"], name="runs_run_workspa_7d8411_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["workspace", "status", "-created_at"], name="runs_by_status"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "mode", "-created_at"], name="runs_by_mode"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "-finished_at"], name="runs_by_finish"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("origin__label", ""), _negated=True),
                fields=["workspace", "-created_at"],
                name="automatic_runs",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                models.F("workspace"),
                django.db.models.functions.text.Lower(
                    django.db.models.fields.json.KeyTextTransform("repo", "settings")
                ),
                models.OrderBy(models.F("created_at"), descending=True),
                name="runs_by_repo",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.search.SearchVector(
                    models.Func(
                        models.F("title"),
                        models.Value("[[:punct:]]"),
                        models.Value(" "),
                        models.Value("g"),
                        function="regexp_replace",
                        output_field=models.TextField(),
                    ),
                    config="simple",
                ),
                name="runs_by_title",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("finished_at", None)),
                fields=["next_wake_at"],
                name="active_runs",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("workspace", "idempotency_key"),
                name="one_run_per_idempotency_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None), ("has_turn", True)),
                fields=("conversation",),
                name="one_turn_per_conversation",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None), ("has_branch", True)),
                fields=("workspace", "branch_key"),
                name="one_run_per_branch",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("state", "open")), fields=["workspace"], name="open_questions"
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(
                fields=("run", "call", "kind"), name="one_question_per_call"
            ),
        ),
        migrations.AddConstraint(
            model_name="offeredtool",
            constraint=models.UniqueConstraint(fields=("run", "name"), name="one_tool_per_name"),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(
                condition=models.Q(("settled_at", None)), fields=["spend"], name="open_calls"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("type", "plan")), fields=["run", "seq"], name="plan_events"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("run", "seq"), name="one_event_per_seq"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("run",), name="one_open_attempt"
            ),
        ),
        migrations.AddConstraint(
            model_name="setupcache",
            constraint=models.UniqueConstraint(
                fields=("workspace", "key"), name="one_cache_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="stepitem",
            constraint=models.UniqueConstraint(fields=("step", "index"), name="one_item_per_index"),
        ),
        migrations.AddConstraint(
            model_name="tooluse",
            constraint=models.UniqueConstraint(fields=("run", "call"), name="one_use_per_call"),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=models.UniqueConstraint(
                fields=("workspace", "name"), name="one_workflow_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(
                fields=("workspace", "name"), name="one_trigger_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.CheckConstraint(
                condition=models.Q(("block", None), ("workflow", None), _connector="XOR"),
                name="trigger_starts_one_thing",
            ),
        ),
        migrations.AddIndex(
            model_name="workflowrun",
            index=models.Index(
                fields=["workflow", "-created_at", "-id"], name="runs_workfl_workflo_d4f6f4_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="workflowrun",
            index=models.Index(
                fields=["workspace", "-created_at", "-id"], name="runs_workfl_workspa_cdc776_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="workflowrun",
            index=models.Index(
                condition=models.Q(("finished_at", None)),
                fields=["next_wake_at"],
                name="active_workflow_runs",
            ),
        ),
        migrations.AddConstraint(
            model_name="workflowrun",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("workspace", "idempotency_key"),
                name="one_workflow_run_per_key",
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(
                fields=["trigger", "-created_at", "-id"], name="runs_firing_trigger_9f2b8f_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(
                fields=["trigger", "started_at"], name="runs_firing_trigger_66fc8b_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(
                fields=["workspace", "number"], name="runs_firing_workspa_44cb3a_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="due_firings"
            ),
        ),
        migrations.AddConstraint(
            model_name="firing",
            constraint=models.UniqueConstraint(
                fields=("trigger", "key"), name="one_firing_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="workflowstep",
            constraint=models.UniqueConstraint(
                fields=("workflow", "name"), name="one_step_per_name"
            ),
        ),
    ]
