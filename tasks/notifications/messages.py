"""Queueing messages. Nothing here sends, so all of it is safe inside a transaction."""

from collections.abc import Mapping

from tasks.notifications.models import Delivery, Target, Topic


def notify_pool(pool_id: int, topic: Topic, *, title: str, body: str, url: str, data: Mapping[str, object]) -> None:
    """Queue plain text for each of the pool's targets, within the caller's transaction. Webhooks also get `data`."""
    Delivery.objects.bulk_create(
        Delivery(target_id=pk, topic=topic, title=title, body=body, url=url, data=dict(data))
        for pk in Target.objects.filter(pool=pool_id).values_list("pk", flat=True)
    )
