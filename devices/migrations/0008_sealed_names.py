from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("devices", "0007_key_expiry_and_abilities")]

    operations = [migrations.AddField("device", "sealed_names", models.TextField(default="", editable=False))]
