from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0001_squashed_0020"),
    ]

    operations = [
        migrations.AddField(
            model_name="handoff",
            name="held_for",
            field=models.UUIDField(help_text="The stored login that may yet answer it, so nobody is called.", null=True),
        ),
        migrations.AddField(
            model_name="storedlogin",
            name="on_trial_in",
            field=models.UUIDField(help_text="The task that it answered, whose job will show if it works.", null=True),
        ),
        migrations.AddField(
            model_name="storedlogin",
            name="unclear_tries",
            field=models.IntegerField(default=0, help_text="Trials in a row that ended with no sign either way."),
        ),
        migrations.AddField(
            model_name="storedlogin",
            name="worked_at",
            field=models.JSONField(default=dict, help_text="When its password and its code last did, as timestamps."),
        ),
        migrations.AlterField(
            model_name="storedlogin",
            name="failed_in",
            field=models.UUIDField(help_text="The task that showed that it may be wrong.", null=True),
        ),
    ]
