"""Take from each task what its job now holds, in one pass over the table."""

import django.db.models.deletion
from django.db import migrations, models

MOVED = (
    "acted approval batch_id chain_model_calls chain_replayed_steps deeds displaced_id driven earlier_steps "
    "earlier_tokens fell_back_at fresh_start idempotency_key inputs max_steps noes outcome output_schema "
    "per_call_timeout_s prompt queue_wait_timeout_s routine_version user"
).split()


def drop_columns(apps, schema_editor):
    """SQLite would rewrite the table for each. It rewrites it once anyway, without them, for the foreign key."""
    if schema_editor.connection.vendor != "sqlite":
        task = apps.get_model("tasks", "Task")
        for name in MOVED:
            schema_editor.remove_field(task, task._meta.get_field(name))


class Migration(migrations.Migration):
    dependencies = [("tasks", "0024_jobs")]

    operations = [
        migrations.RemoveConstraint(model_name="task", name="one_task_an_idempotency_key"),
        migrations.RemoveIndex(model_name="task", name="declined_tasks"),
        migrations.RemoveIndex(model_name="task", name="tasks_by_routine"),
        migrations.AddIndex(model_name="job", index=models.Index(fields=["pool", "created_at"], name="jobs_by_pool")),
        migrations.AddIndex(
            model_name="job", index=models.Index(fields=["device", "created_at"], name="jobs_by_device")
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("outcome__isnull", False)), fields=["outcome", "created_at"], name="jobs_by_outcome"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("ended_at__isnull", False), ("batch_id", None)),
                fields=["ended_at"],
                name="jobs_to_announce",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("routine_version__isnull", False)),
                fields=["routine_version", "created_at"],
                name="jobs_by_routine",
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key__isnull", False)),
                fields=("user", "idempotency_key"),
                name="one_job_an_idempotency_key",
            ),
        ),
        migrations.RenameField("task", "chain_id", "job"),
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(drop_columns)],
            state_operations=[migrations.RemoveField("task", name) for name in MOVED],
        ),
        migrations.AlterField(
            "task",
            "job",
            models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="tasks.job"),
        ),
    ]
