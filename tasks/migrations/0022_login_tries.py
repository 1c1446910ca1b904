import re

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def carry_over_trials(apps, schema_editor):
    """A job that is trying a password, and one that gave no sign, each go on counting as a try."""
    logins = apps.get_model("tasks", "StoredLogin").objects
    logins.filter(unclear_tries__gte=2, failed_in__isnull=False).update(unconfirmed=True)
    for login in logins.filter(failed_in=None).exclude(on_trial_in=None, unclear_tries=0):
        at = login.used_at or login.given_at
        name = next((name for name in login.holds if re.search("pass|pwd|pin", name.casefold())), "totp")
        if login.unclear_tries:
            login.tries.create(task_id=login.pk, name=name, given_at=at, doubted_at=timezone.now())
        if login.on_trial_in:
            login.tries.create(task_id=login.on_trial_in, name=name, given_at=at)


class Migration(migrations.Migration):
    dependencies = [("tasks", "0021_login_trials")]

    operations = [
        migrations.CreateModel(
            name="LoginTry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task_id", models.UUIDField(help_text="The task whose question it answered.")),
                ("name", models.TextField(help_text="Which of the login's secrets.")),
                ("given_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(help_text="For a one-time code.", null=True)),
                ("doubted_at", models.DateTimeField(help_text="When its job was found to give no sign either way.", null=True)),
                ("login", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="tries", to="tasks.storedlogin")),
            ],
        ),
        migrations.AddField(
            model_name="storedlogin",
            name="is_new",
            field=models.BooleanField(default=False, help_text="Until it has been offered to the questions that wait."),
        ),
        migrations.AddField(
            model_name="storedlogin",
            name="unconfirmed",
            field=models.BooleanField(default=False, help_text="It failed for want of a sign, not by a refusal."),
        ),
        migrations.AlterField(
            model_name="storedlogin",
            name="worked_at",
            field=models.JSONField(default=dict, help_text="When each of its secrets last did, as timestamps."),
        ),
        migrations.RunPython(carry_over_trials, migrations.RunPython.noop),
        migrations.RemoveField(model_name="storedlogin", name="on_trial_in"),
        migrations.RemoveField(model_name="storedlogin", name="unclear_tries"),
    ]
