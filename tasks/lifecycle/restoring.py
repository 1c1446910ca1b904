"""Phones and tasks after a restore. The backup does not know what phones have done since it was taken."""

from devices.models import Device
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.devices import pause_device
from tasks.lifecycle.steering import cancel_task
from tasks.models import Job, Task
from tasks.models.task import LIVE

REASON = "the server was restored from a backup. It may have been carried out since that was taken."


def hold_phones() -> None:
    """Live tasks end, since any key can resume a phone, and an approved payment must not then be made again."""
    live = Task.objects.filter(LIVE)
    # First, as a change would end an overdue one as never started.
    Job.objects.filter(pk__in=live.values("job")).update(acted=True, lost_track=True)
    for task_id in live.values_list("pk", flat=True):
        cancel_task(SYSTEM, task_id, reason=REASON)
    for device_id in Device.objects.filter(retired_at=None).values_list("pk", flat=True):
        pause_device(SYSTEM, device_id)
