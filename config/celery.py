"""The Celery application, with its queues."""

from celery import Celery

TICK_QUEUE = "tick"
JOBS_QUEUE = "jobs"
NOTIFICATIONS_QUEUE = "notifications"


def make_app() -> Celery:
    # Celery's Django fix-up would put the current folder first on the import path.
    app = Celery("handrail", include=["tasks.background"], set_as_current=False, fixups=[])
    app.config_from_object("django.conf:settings", namespace="CELERY")
    app.conf.update(
        task_default_queue=JOBS_QUEUE,
        task_routes={"handrail.tick": {"queue": TICK_QUEUE}, "handrail.notify": {"queue": NOTIFICATIONS_QUEUE}},
        task_ignore_result=True,
        worker_hijack_root_logger=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=64,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        worker_enable_prefetch_count_reduction=False,
    )
    return app


app = make_app()
app.set_default()
