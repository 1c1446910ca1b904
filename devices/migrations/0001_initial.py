import devices.ids
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ApiKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(blank=True, help_text='What it is for.', max_length=100)),
                ('hint', models.CharField(editable=False, max_length=12, verbose_name='starts with')),
                ('key_hash', models.CharField(editable=False, max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('revoked_at', models.DateTimeField(editable=False, null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='keys', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'key',
            },
        ),
        migrations.CreateModel(
            name='Device',
            fields=[
                ('id', models.UUIDField(default=devices.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=100)),
                ('token_hash', models.CharField(editable=False, max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('retired_at', models.DateTimeField(editable=False, null=True)),
                ('paused', models.BooleanField(default=False, editable=False)),
                ('model', models.CharField(editable=False, max_length=200)),
                ('kind', models.CharField(choices=[('adb', 'Real phone'), ('simulated', 'Simulated'), ('relay', 'Relayed')], editable=False, max_length=16)),
                ('busy', models.BooleanField(default=False, editable=False)),
                ('handshakes', models.BigIntegerField(default=0, editable=False)),
                ('connection', models.BigIntegerField(default=0, editable=False)),
                ('process_id', models.UUIDField(db_index=True, editable=False, null=True)),
                ('offline_since', models.DateTimeField(editable=False, null=True)),
                ('controlled_until', models.DateTimeField(editable=False, null=True)),
                ('requests_made', models.BigIntegerField(default=0, editable=False)),
                ('version', models.BigIntegerField(default=0, editable=False)),
                ('controller', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='DefaultDevice',
            fields=[
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('device', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='devices.device')),
            ],
        ),
        migrations.CreateModel(
            name='Pool',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True)),
                ('reviewer_required', models.BooleanField(default=False, help_text='Only people in the console may answer handoffs. An MCP caller may be a model approving itself.')),
                ('members', models.ManyToManyField(blank=True, related_name='pools', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='device',
            name='pool',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='devices', to='devices.pool'),
        ),
    ]
