from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tasks", "0034_approve_a_site")]

    operations = [migrations.RenameField(model_name="job", old_name="noes", new_name="declines")]
