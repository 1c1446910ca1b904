import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from tasks.models.fields import JsonText

NOTE_STOPS = {
    "default": False,
    "help_text": "Where a routine stops and would wait for a person, the row needs attention, and its phone is free.",
    "verbose_name": "note a stopped row and go on",
}


class Migration(migrations.Migration):
    dependencies = [("tasks", "0025_narrow_tasks")]

    operations = [
        migrations.AddField("routineversion", "source", models.TextField(default=""), preserve_default=False),
        migrations.AddField(
            "routineversion",
            "example_ids",
            models.JSONField(default=list, help_text="The kept runs that it was drafted from, if it was."),
        ),
        migrations.AlterField(
            "routineversion",
            "output_schema",
            JsonText(null=True, help_text="Its program's, unless it was converted from steps that had one."),
        ),
        migrations.CreateModel(
            "KeptRun",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("taught", models.BooleanField(default=False)),
                ("job_id", models.UUIDField(help_text="Retention may have deleted it.", null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("prompt", models.TextField()),
                (
                    "given",
                    JsonText(
                        help_text="Its inputs as they were written, unless only its prompt tells them.", null=True
                    ),
                ),
                ("inputs", JsonText(default=dict, help_text="In their plain form.")),
                ("said", JsonText(help_text="The marks of whoever taught it by hand.", null=True)),
                ("steps", JsonText(default=list, help_text="The record of each.")),
                ("end", JsonText(null=True)),
                ("data", JsonText(null=True)),
                (
                    "lines",
                    models.JSONField(
                        default=list, help_text="For each step, the line of its version that does it, or null."
                    ),
                ),
                (
                    "picture_ids",
                    models.JSONField(default=list, help_text="For each step, the screen that it acted on, or null."),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="kept_runs", to="tasks.routineversion"
                    ),
                ),
            ],
        ),
        migrations.AddField("batch", "note_stops", models.BooleanField(**NOTE_STOPS)),
        migrations.AddField("schedule", "note_stops", models.BooleanField(**NOTE_STOPS)),
        migrations.AddField(
            "batch",
            "notations",
            models.JSONField(default=dict, editable=False, help_text="How each typed input's column is written."),
        ),
        migrations.AddField(
            "job",
            "rehearsal",
            models.TextField(help_text="A program that is not saved, to run up to its first commit.", null=True),
        ),
        migrations.AddField(
            "job",
            "note_stops",
            models.BooleanField(default=False, help_text="Where its routine would wait for a person, it fails."),
        ),
        migrations.AlterField(
            "job", "fell_back_at", models.JSONField(default=list, help_text="The lines at which its routine stopped.")
        ),
    ]
