from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tasks", "0027_convert_routines")]

    operations = [
        migrations.RemoveField("routineversion", "definition"),
        migrations.RemoveField("routineversion", "picture_ids"),
    ]
