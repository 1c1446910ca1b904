import devices.ids
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('devices', '0001_initial'),
        ('tasks', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Target',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('apprise', 'Apprise: Slack, ntfy, mail and so on'), ('webhook', 'Signed webhook')], default='apprise', max_length=8)),
                ('hint', models.CharField(editable=False, max_length=300, verbose_name='sends to')),
                ('sealed_url', models.BinaryField()),
                ('sealed_secret', models.BinaryField(null=True)),
                ('remind_after_minutes', models.PositiveSmallIntegerField(blank=True, default=10, help_text='If the handoff is still open by then. Empty for no reminder.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('next_scan_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('free_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('pool', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='targets', to='devices.pool')),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.UUIDField(default=devices.ids.new_id, primary_key=True, serialize=False)),
                ('topic', models.CharField(choices=[('handoff.opened', 'New handoff'), ('handoff.reminder', 'Reminder'), ('batch.ended', 'Batch ended'), ('batch.paused', 'Batch paused'), ('test', 'Test')], max_length=32)),
                ('title', models.TextField()),
                ('body', models.TextField()),
                ('url', models.TextField(verbose_name='link')),
                ('data', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sent', 'Sent'), ('gave_up', 'Gave up'), ('dropped', 'No longer needed')], default='waiting', max_length=8)),
                ('next_attempt_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('attempts', models.IntegerField(default=0)),
                ('last_attempt_at', models.DateTimeField(null=True)),
                ('error', models.TextField(verbose_name='last error')),
                ('handoff', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='tasks.handoff')),
                ('target', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='notifications.target')),
            ],
            options={
                'verbose_name_plural': 'deliveries',
                'indexes': [models.Index(condition=models.Q(('next_attempt_at__isnull', False)), fields=['target', 'next_attempt_at'], name='deliveries_due'), models.Index(fields=['target', '-last_attempt_at'], name='deliveries_by_last_attempt'), models.Index(condition=models.Q(('handoff__isnull', True)), fields=['created_at'], name='deliveries_to_delete')],
                'constraints': [models.UniqueConstraint(fields=('handoff', 'target', 'topic'), name='one_delivery_a_handoff_and_target'), models.CheckConstraint(condition=models.Q(models.Q(('next_attempt_at__isnull', False), ('state', 'waiting')), models.Q(models.Q(('state', 'waiting'), _negated=True), ('next_attempt_at__isnull', True)), _connector='OR'), name='a_next_attempt_exactly_when_waiting')],
            },
        ),
    ]
