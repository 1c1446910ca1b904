"""The assignment: all that a phone is to be doing, as one value."""

from devices import protocol
from devices.models import Device
from tasks import sealing
from tasks.lifecycle.sql.queries import Standing
from tasks.models import Continuation, GuardRule, Job, PoolNote, Status, Task
from tasks.models.note import MAX_NOTES
from tasks.models.rule import IN_FORCE


def on_offer(device: Device, task: Task) -> bool:
    return task.status == Status.PENDING and not device.busy and not device.paused


def assignment_for(standing: Standing) -> protocol.Assignment:
    """What the phone is to be doing. The rows may be those of a change that is not yet written.

    With no lock, a pending continuation's answer must have been read with it: a start erases its secrets.
    """
    device, task, open_handoffs, has_notes_or_rules, answer = standing
    if task is None or (task.status == Status.PENDING and not on_offer(device, task)):
        answer_waits = task is not None and task.parent_id is not None
        return protocol.Assignment(device_id=str(device.pk), task=None, handoff_open=open_handoffs > 0 or answer_waits)
    assigned = protocol.AssignedTask.model_validate(
        {
            "task_id": str(task.pk),
            "status": str(task.status),
            "prompt": task.job.prompt,
            "max_steps": task.job.max_steps,
            "last_seq": task.last_seq,
            "runner": task.runner,
            "fresh_start": task.job.fresh_start and task.parent_id is None,
            "pause": task.pause_requested,
            "guidance": task.guidance,
            "continues": _continues(task, answer),
            "earlier": task.earlier or [],
            "drive": task.job.driven,
            "action": None if task.action is None else {"turn": task.turn_number, "action": task.action},
            **(_to_begin_with(device, task, has_notes_or_rules) if task.status == Status.PENDING else {}),
        }
    )
    return protocol.Assignment(device_id=str(device.pk), task=assigned)


def _to_begin_with(device: Device, task: Task, has_notes_or_rules: bool) -> dict[str, object]:
    """What a phone needs to begin the task. It can be large, so only the offer has it."""
    notes, rules = [], []
    if has_notes_or_rules:
        notes = list(PoolNote.objects.filter(pool=device.pool_id).values("app", "text")[:MAX_NOTES])
        rules = list(GuardRule.objects.filter(IN_FORCE, pool=device.pool_id).values(*protocol.GuardRule.model_fields))
    return {
        "routine": _routine(task.job),
        "inputs": task.job.inputs or {},
        "output_schema": task.job.output_schema,
        "notes": notes,
        "guard_rules": rules,
        "sealed_names": device.sealed_names,
    }


def _routine(job: Job) -> dict[str, object] | None:
    source = job.routine_version.source if job.routine_version else job.rehearsal
    if source is None:
        return None
    return {"source": source, "rehearse": job.rehearsal is not None, "note_stops": job.note_stops}


def _continues(task: Task, answer: Continuation | None) -> dict[str, object] | None:
    if task.parent_id is None or task.status != Status.PENDING:
        return None
    record = answer or Continuation.objects.select_related("handoff").get(pk=task.parent_id)
    secrets = sealing.unseal(record.sealed) if record.sealed else {"text": None, "fields": {}}
    return {
        "task_id": str(task.parent_id),
        "control_type": record.handoff.control_type,
        "prompt": record.handoff.prompt,
        "memo": record.handoff.memo,
        "answer": {**secrets, "kind": record.kind, "text": secrets["text"] or record.text},
    }
