"""Queueing messages. Nothing here sends, so all of it is safe inside a transaction."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils.text import Truncator

from tasks.models import Handoff
from tasks.notifications.models import Delivery, Target, Topic

EXCERPT_CHARS = 300

# A batch that was approved in advance answers its own handoffs within seconds, which should wake nobody.
HOLD_FOR_BATCH = timedelta(seconds=10)


def notify_pool(pool_id: int, topic: Topic, *, title: str, body: str, url: str, data: Mapping[str, object]) -> None:
    """Queue plain text for each of the pool's targets, within the caller's transaction. Webhooks also get `data`."""
    targets = Target.objects.filter(Q(on_batch_ended=True) if topic == Topic.BATCH_ENDED else Q(), pool=pool_id)
    Delivery.objects.bulk_create(
        Delivery(target_id=pk, topic=topic, title=title, body=body, url=url, data=dict(data))
        for pk in targets.values_list("pk", flat=True)
    )


def queue_test(target: Target) -> Delivery:
    return target.deliveries.create(
        topic=Topic.TEST,
        title="A test from Handrail",
        body=f"Questions in the pool {excerpt(target.pool.name)} will be announced here.",
        url=f"{settings.BASE_URL}/",
    )


def queue_reminder(notice: Delivery, at: datetime) -> None:
    reminder = Delivery(
        target_id=notice.target_id,
        handoff_id=notice.handoff_id,
        topic=Topic.HANDOFF_REMINDER,
        title=f"Still waiting: {notice.title}",
        body=notice.body,
        url=notice.url,
        data=notice.data,
        next_attempt_at=at,
    )
    Delivery.objects.bulk_create([reminder], ignore_conflicts=True)


def notice_of(target: Target, handoff: Handoff) -> Delivery:
    """The message that a handoff has opened. It is not stored yet."""
    question, goal = excerpt(handoff.prompt), excerpt(handoff.task.job.prompt)
    return Delivery(
        target=target,
        handoff=handoff,
        topic=Topic.HANDOFF_OPENED,
        title=f"{handoff.get_control_type_display()} on {excerpt(handoff.device.name)}",
        body=f"Question: {question}\nGoal: {goal}",
        url=handoff.url,
        next_attempt_at=handoff.opened_at + (HOLD_FOR_BATCH if handoff.task.job.batch_id else timedelta()),
        data={
            "task_id": str(handoff.pk),
            "control_type": handoff.control_type,
            "question": question,
            "goal": goal,
            "device_id": str(handoff.device_id),
            "device": handoff.device.name,
            "pool": target.pool.name,
            "batch_id": handoff.task.job.batch_id and str(handoff.task.job.batch_id),
            "opened_at": handoff.opened_at.isoformat(),
        },
    )


def excerpt(text: str) -> str:
    """Short, so that services do not cut off the link; on one line, so that it cannot pose as another line."""
    return Truncator(" ".join(text.split())).chars(EXCERPT_CHARS)
