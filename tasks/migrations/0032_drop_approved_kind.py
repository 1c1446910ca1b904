from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tasks", "0031_keep_approvals")]

    operations = [migrations.RemoveField(name, "approved_kind") for name in ("batch", "schedule")]
