import django.db.models.deletion
from django.db import migrations, models

import devices.ids


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0029_guard_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="RecentCommit",
            fields=[
                ("job_id", models.UUIDField(primary_key=True, serialize=False)),
                ("device_id", models.UUIDField()),
                ("digest", models.CharField(db_index=True, help_text="Of the routine and the inputs.", max_length=64)),
                ("at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="allow_repeats",
            field=models.BooleanField(
                default=False, help_text="Also cover a row whose inputs have led to a commit in the last seven days."
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="amount_mark",
            field=models.CharField(
                default="", editable=False, help_text="The approved amounts' decimal mark.", max_length=1
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="approval_id",
            field=models.UUIDField(
                default=devices.ids.new_id, editable=False, help_text="New for other terms or another sheet."
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="approve_amount",
            field=models.CharField(
                blank=True,
                help_text="What the screen must show, such as {amount}.",
                max_length=500,
                verbose_name="exactly the amount",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="approve_at_most",
            field=models.DecimalField(
                blank=True,
                decimal_places=3,
                help_text="For a sum that the sheet does not know.",
                max_digits=15,
                null=True,
                verbose_name="or at most, a row",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="approve_currency",
            field=models.CharField(
                blank=True, help_text="Its code, such as EUR.", max_length=3, verbose_name="in the currency"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="approve_total",
            field=models.DecimalField(
                blank=True,
                decimal_places=3,
                help_text="For the whole batch, or for each run of a schedule.",
                max_digits=15,
                null=True,
                verbose_name="up to a total of",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="program_changed",
            field=models.BooleanField(default=False, editable=False, help_text="Since the approval was given."),
        ),
        migrations.AddField(
            model_name="batch",
            name="sheet_changed",
            field=models.BooleanField(default=False, editable=False, help_text="Since the approval was given."),
        ),
        migrations.AddField(
            model_name="batch",
            name="withdrawn_by",
            field=models.TextField(default="", editable=False, help_text="Who withdrew its approval in advance."),
        ),
        migrations.AddField(
            model_name="schedule",
            name="allow_repeats",
            field=models.BooleanField(
                default=False, help_text="Also cover a row whose inputs have led to a commit in the last seven days."
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="approval_id",
            field=models.UUIDField(
                default=devices.ids.new_id, editable=False, help_text="New for other terms or another sheet."
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="approve_amount",
            field=models.CharField(
                blank=True,
                help_text="What the screen must show, such as {amount}.",
                max_length=500,
                verbose_name="exactly the amount",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="approve_at_most",
            field=models.DecimalField(
                blank=True,
                decimal_places=3,
                help_text="For a sum that the sheet does not know.",
                max_digits=15,
                null=True,
                verbose_name="or at most, a row",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="approve_currency",
            field=models.CharField(
                blank=True, help_text="Its code, such as EUR.", max_length=3, verbose_name="in the currency"
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="approve_total",
            field=models.DecimalField(
                blank=True,
                decimal_places=3,
                help_text="For the whole batch, or for each run of a schedule.",
                max_digits=15,
                null=True,
                verbose_name="up to a total of",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="program_changed",
            field=models.BooleanField(default=False, editable=False, help_text="Since the approval was given."),
        ),
        migrations.AddField(
            model_name="schedule",
            name="sheet_changed",
            field=models.BooleanField(default=False, editable=False, help_text="Since the approval was given."),
        ),
        migrations.RenameField("batch", "approve", "approved_kind"),
        migrations.AddField(
            model_name="batch",
            name="approve",
            field=models.JSONField(blank=True, default=list, verbose_name="approve in advance"),
        ),
        migrations.AlterField(
            model_name="batch",
            name="approve_message",
            field=models.TextField(
                blank=True,
                help_text="Empty: for a send or post, the prompt's passage in quotes.",
                verbose_name="with exactly the text",
            ),
        ),
        migrations.AlterField(
            model_name="batch",
            name="approve_recipient",
            field=models.CharField(
                blank=True,
                help_text="As the screen names the payee, the chat or the record, such as {name}.",
                max_length=500,
                verbose_name="to exactly",
            ),
        ),
        migrations.RenameField("schedule", "approve", "approved_kind"),
        migrations.AddField(
            model_name="schedule",
            name="approve",
            field=models.JSONField(blank=True, default=list, verbose_name="approve in advance"),
        ),
        migrations.AlterField(
            model_name="schedule",
            name="approve_message",
            field=models.TextField(
                blank=True,
                help_text="Empty: for a send or post, the prompt's passage in quotes.",
                verbose_name="with exactly the text",
            ),
        ),
        migrations.AlterField(
            model_name="schedule",
            name="approve_recipient",
            field=models.CharField(
                blank=True,
                help_text="As the screen names the payee, the chat or the record, such as {name}.",
                max_length=500,
                verbose_name="to exactly",
            ),
        ),
        migrations.CreateModel(
            name="FirstYes",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("approval_id", models.UUIDField(db_index=True)),
                ("place", models.CharField(max_length=64)),
                ("at", models.DateTimeField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="first_yeses", to="tasks.batch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("question_id", models.UUIDField(unique=True)),
                ("amount", models.DecimalField(decimal_places=3, max_digits=15)),
                ("currency", models.CharField(max_length=3)),
                (
                    "spent",
                    models.DecimalField(
                        decimal_places=3, help_text="This and all before it in its currency.", max_digits=15
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="tasks.batch",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["batch", "currency", "id"], name="payments_in_order")],
            },
        ),
    ]
