"""Give each stored job its row. Its newest task holds its record, and its first task its options."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import devices.ids
import tasks.models.fields

COLUMNS = {
    "id": "origin.id",
    "newest_task_id": "newest.id",
    "pool_id": "COALESCE(batch.pool_id, device.pool_id)",
    **{
        name: f"origin.{name}"
        for name in (
            "device_id session_id batch_id user_id idempotency_key displaced_id created_at prompt fresh_start "
            "per_call_timeout_s queue_wait_timeout_s max_steps driven inputs output_schema routine_version_id"
        ).split()
    },
    **{name: f"newest.{name}" for name in ("deeds", "noes", "acted", "fell_back_at")},
    "asked_by": """COALESCE(
        COALESCE(author.username, 'Handrail') || ' (batch ' || batch.name || ')',
        (SELECT MIN(actor_name) FROM tasks_event WHERE task_id = origin.id AND kind = 'created'),
        ''
    )""",
    "approval": "CASE WHEN question.stopped IS NULL THEN newest.approval END",
    # It was not stored whether a phone had accounted for a failure, so each counts as one that it had not.
    "lost_track": """newest.acted AND NOT (
        device.reports_deeds AND COALESCE(newest.terminal, 'ok') IN ('ok', 'needs_user_control')
    )""",
    "let_through": """newest.taken_over OR (newest.parent_id IS NOT NULL AND EXISTS (
        SELECT 1 FROM tasks_task link
            JOIN tasks_handoff asked ON asked.task_id = link.id
            JOIN tasks_continuation answer ON answer.handoff_id = link.id
        WHERE link.session_id = newest.session_id AND link.chain_id = newest.chain_id AND (
            link.taken_over OR asked.control_type = 'needs_confirmation'
                AND (answer.approved IS NULL OR answer.approved AND asked.stopped IS NULL)
        )
    ))""",
    "steps": "newest.earlier_steps + newest.step_count",
    "tokens": "newest.earlier_tokens + newest.tokens",
    "model_calls": "newest.chain_model_calls",
    "replayed_steps": "newest.chain_replayed_steps",
    "outcome": """CASE
        WHEN newest.terminal IS NULL OR question.state = 'open' THEN NULL
        WHEN newest.outcome = 'declined' OR CAST(newest.noes AS TEXT) <> '[]' THEN 'declined'
        WHEN newest.terminal = 'ok' AND newest.approval IS NOT NULL AND device.reports_deeds THEN 'not_carried_out'
        WHEN newest.terminal = 'ok' THEN 'done'
        WHEN newest.stop_reason = 'displaced' THEN 'displaced'
        WHEN newest.terminal = 'stopped_by_user' OR question.close_reason IN ('cancelled', 'session_ended')
            THEN 'cancelled'
        WHEN question.close_reason = 'dismissed' THEN 'dismissed'
        WHEN newest.terminal = 'needs_user_control' THEN 'unanswered'
        ELSE newest.terminal
    END""",
    "own_fault": "FALSE",
    "summary": """CASE question.close_reason
        WHEN 'cancelled' THEN 'It was cancelled at a question.'
        WHEN 'dismissed' THEN 'Its question was dismissed.'
        WHEN 'unanswered' THEN 'Nobody answered in time.'
        WHEN 'session_ended' THEN 'Its session was ended.'
        WHEN 'session_expired' THEN 'Its session expired.'
        ELSE newest.message
    END""",
    "ended_at": """CASE
        WHEN question.task_id IS NOT NULL THEN question.ended_at
        WHEN newest.terminal IS NOT NULL THEN COALESCE(newest.finished_at, newest.created_at)
    END""",
}

FILL_JOBS = f"""
    INSERT INTO tasks_job ({", ".join(COLUMNS)})
    SELECT {", ".join(COLUMNS.values())}
    FROM tasks_task newest
        JOIN tasks_task origin ON origin.id = newest.chain_id
        JOIN devices_device device ON device.id = newest.device_id
        LEFT JOIN tasks_handoff question ON question.task_id = newest.id
        LEFT JOIN tasks_batch batch ON batch.id = newest.batch_id
        LEFT JOIN auth_user author ON author.id = batch.author_id
    WHERE question.continued_by_id IS NULL
"""

# A row's jobs may be deleted by now, so one that a phone had started counts as having acted, as it did before.
FILL_ROWS = "UPDATE tasks_row SET acted = TRUE WHERE started_at IS NOT NULL"

# An answer that still waits for its phone may be from a version that left its kind to the agent.
DECIDE_WAITING_ANSWERS = """
    UPDATE tasks_continuation
    SET kind = CASE WHEN NOT approved THEN 'decline' WHEN approved AND sealed IS NULL THEN 'approve' ELSE 'text' END
    WHERE kind IS NULL AND handoff_id IN (SELECT parent_id FROM tasks_task WHERE deadline IS NOT NULL)
"""


def show_open_questions(apps, schema_editor):
    jobs = apps.get_model("tasks", "Job").objects
    waiting = apps.get_model("tasks", "Handoff").objects.filter(ended_at=None)
    for job_id, prompt in waiting.values_list("task__chain_id", "prompt"):
        jobs.filter(pk=job_id).update(summary=prompt.strip().partition("\n")[0])


class Migration(migrations.Migration):
    dependencies = [
        ("devices", "0009_browser_kind"),
        ("tasks", "0023_what_a_teacher_meant"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField(model_name="attempt", old_name="chain_id", new_name="job_id"),
        migrations.AddField(
            model_name="batch", name="cancelled_by", field=models.TextField(db_default="", editable=False)
        ),
        migrations.AddField(
            model_name="row",
            name="acted",
            field=models.BooleanField(db_default=False, help_text="One of its jobs that are over may have acted."),
        ),
        migrations.AlterField(
            model_name="attempt",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("active", "Active"),
                    ("done", "Done"),
                    ("skipped", "Skipped"),
                    ("declined", "Declined"),
                    ("unanswered", "Unanswered"),
                    ("needs_attention", "Needs attention"),
                    ("cancelled", "Cancelled"),
                    ("not_run", "Not run"),
                ],
                help_text="What it alone came to.",
                max_length=16,
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="attempt",
            name="task_id",
            field=models.UUIDField(help_text="The newest task of the job that the monitor loop has seen."),
        ),
        migrations.AlterField(
            model_name="row",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("active", "Active"),
                    ("done", "Done"),
                    ("skipped", "Skipped"),
                    ("declined", "Declined"),
                    ("unanswered", "Unanswered"),
                    ("needs_attention", "Needs attention"),
                    ("cancelled", "Cancelled"),
                    ("not_run", "Not run"),
                ],
                db_default="queued",
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=devices.ids.new_id,
                        help_text="That of its first task.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("newest_task_id", models.UUIDField()),
                ("batch_id", models.UUIDField(null=True)),
                ("asked_by", models.TextField()),
                ("idempotency_key", models.CharField(max_length=200, null=True)),
                ("displaced_id", models.UUIDField(help_text="The task that it stopped in order to start.", null=True)),
                ("created_at", models.DateTimeField(db_index=True)),
                ("prompt", models.TextField()),
                ("fresh_start", models.BooleanField(default=False)),
                ("per_call_timeout_s", models.FloatField()),
                ("queue_wait_timeout_s", models.FloatField()),
                ("max_steps", models.IntegerField()),
                ("driven", models.BooleanField(default=False, help_text="Its caller plans each step.")),
                ("inputs", tasks.models.fields.JsonText(help_text="The routine's.", null=True)),
                ("output_schema", tasks.models.fields.JsonText(null=True)),
                (
                    "deeds",
                    models.JSONField(
                        default=list, help_text="Sensitive steps that were carried out, or may have been."
                    ),
                ),
                (
                    "approval",
                    models.JSONField(help_text="The step that is approved, until the phone reports it.", null=True),
                ),
                ("noes", models.JSONField(default=list, help_text="Each no that no later yes has overturned.")),
                ("acted", models.BooleanField(default=False, help_text="The phone was touched, or nobody can tell.")),
                (
                    "lost_track",
                    models.BooleanField(default=False, help_text="A task ended without its phone's account of it."),
                ),
                (
                    "let_through",
                    models.BooleanField(default=False, help_text="A person may have taken or allowed an unnamed step."),
                ),
                ("steps", models.IntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("model_calls", models.BigIntegerField(default=0)),
                ("replayed_steps", models.IntegerField(default=0)),
                (
                    "fell_back_at",
                    models.JSONField(default=list, help_text="The routine's steps that a model or person took over."),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                            ("declined", "Declined"),
                            ("not_carried_out", "Not carried out"),
                            ("cancelled", "Cancelled"),
                            ("displaced", "Displaced"),
                            ("dismissed", "Dismissed"),
                            ("unanswered", "Not answered"),
                            ("timeout", "Timed out"),
                            ("queue_wait_exceeded", "Never started"),
                            ("agent_error", "Agent failed"),
                            ("device_offline", "Phone offline"),
                            ("session_expired", "Session expired"),
                            ("iteration_limit", "Out of steps"),
                        ],
                        max_length=32,
                        null=True,
                    ),
                ),
                (
                    "own_fault",
                    models.BooleanField(
                        default=False, help_text="It failed for its inputs or program, not for its phone."
                    ),
                ),
                (
                    "summary",
                    models.TextField(help_text="Its result or why it ended, or the question that it waits at."),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "device",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="devices.device",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="Where it happened.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="devices.pool",
                    ),
                ),
                (
                    "routine_version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="jobs",
                        to="tasks.routineversion",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="tasks.session"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("ended_at__isnull", True), ("outcome__isnull", True)),
                            models.Q(("outcome__isnull", False), ("ended_at__isnull", False)),
                            _connector="OR",
                        ),
                        name="an_outcome_exactly_when_ended",
                    )
                ]
            },
        ),
        migrations.RunSQL([FILL_JOBS, FILL_ROWS, DECIDE_WAITING_ANSWERS]),
        migrations.RunPython(show_open_questions),
    ]
