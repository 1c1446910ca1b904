"""Users and phones for tests that call the lifecycle in their own process."""

import base64
import io
from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from PIL import Image

from devices import protocol
from devices.models import Device
from tasks import lifecycle
from tasks.lifecycle import connections, results, screenshots
from tasks.models import Lease
from tests.support.unlocked import without_lock

PASSWORD = "tested-with-this-7"


def make_user(name, *pools, role="operator", **flags):
    user = User.objects.create_user(name, password=PASSWORD, **flags)
    user.pools.set(pools, through_defaults={"role": role})
    return user


def log_in_as(client, user):
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")  # the first backend only locks out


def jpeg(size=(36, 80), colour="steelblue"):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "JPEG")
    return base64.b64encode(file.getvalue()).decode()


def refused(code):
    return pytest.raises(lifecycle.Refusal, check=lambda refusal: refusal.code == code)


def fresh(task):
    return lifecycle.read_task(lifecycle.SYSTEM, task.pk)


class Phone:
    """Sends the frames that a test tells it to, to a web process that has long been up."""

    def __init__(self, pool, name="Pixel"):
        self.device, self.token = Device.register(name, pool)
        self.id = self.device.pk
        year = timedelta(days=365)
        self.lease = Lease.objects.create(
            process_id=uuid4(), serving_since=timezone.now() - year, expires_at=timezone.now() + year
        )

    def shake_hands(self):
        return connections.shake_hands(self.token, self.lease.pk)

    def connect(self, **hello):
        self.connection = self.shake_hands()
        self.send(**{"type": "hello", "protocol": 1, "model": "Pixel 8", "reports_deeds": True} | hello)
        return self

    def disconnect(self):
        connections.disconnect(self.connection)

    def send(self, **frame):
        return self.send_frame(protocol.phone_frames.validate_python(frame))

    def send_frame(self, frame):
        if picture := connections.picture_in(self.connection, frame):
            screenshots.save(picture)
        try:
            return without_lock(connections.receive, self.connection, frame, picture)
        except results.Unchecked as result:
            return connections.receive(self.connection, result.check())

    @property
    def task(self):
        """The task in its assignment."""
        return connections.refresh(self.connection).assignment.task

    def report(self, kind, **fields):
        task = self.task
        return self.send(type="report", task_id=task.task_id, seq=task.last_seq + 1, kind=kind, **fields)

    def start(self):
        """Pick up the task on offer; returns it as it was offered."""
        offered = self.task
        self.report("started", runner="runner-1")
        return offered

    def step(self, summary="Tapped Search", **fields):
        self.report("step", summary=summary, **fields)

    def finish(self, terminal="ok", **fields):
        self.report("finished", terminal=terminal, **fields)

    def ask(self, control_type="needs_confirmation", prompt="Pay 9.80 for the beans?", **fields):
        self.finish("needs_user_control", control_type=control_type, prompt=prompt, **fields)

    def given(self, actor, prompt="Buy coffee beans", **options):
        """A pending task on this phone."""
        limits = {name: options.pop(name) for name in list(options) if hasattr(lifecycle.JobSpec, name)}
        return lifecycle.start_task(actor, lifecycle.JobSpec(prompt, **limits), device_id=self.id, **options)

    def running(self, actor, *args, **options):
        task = self.given(actor, *args, **options)
        self.start()
        return fresh(task)

    def paused(self, actor, *args, **options):
        task = self.running(actor, *args, **options)
        lifecycle.pause_task(actor, task.pk)
        self.report("paused")
        return fresh(task)

    def asking(self, actor, *args, **question):
        """A task that has ended with an open handoff, which the actor has seen."""
        task = self.running(actor)
        self.ask(*args, **question)
        lifecycle.mark_shown(actor, fresh(task))
        return fresh(task)
