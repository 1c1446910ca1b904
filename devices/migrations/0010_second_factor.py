from django.core.management import call_command
from django.db import migrations, models


def make_cache_table(apps, schema_editor):
    call_command("createcachetable", "handrail_cache", database=schema_editor.connection.alias, verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("devices", "0009_browser_kind")]

    operations = [
        migrations.AddField(
            model_name="pool",
            name="requires_second_factor",
            field=models.BooleanField(
                default=False,
                help_text="Its members and every superuser must set one up. Until then they see nothing, and their keys and connected apps are refused.",
            ),
        ),
        migrations.RunPython(make_cache_table, migrations.RunPython.noop),
    ]
