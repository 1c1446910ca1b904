"""Batches for tests that play both the phones and Celery."""

import pytest
from django.db.models import Q
from django.utils import timezone

from tasks.batches import jobs, plans, retrying
from tasks.batches.creating import create_batch
from tasks.batches.sheets import read_pasted
from tasks.models import Batch, Installation, Task
from tasks.models.task import LIVE

EVERY_ROW = Q()


def tick():
    """What a tick and the jobs that it queues would do."""
    jobs.do_chores()
    jobs.follow_up([str(pk) for pk in jobs.phones_due()])


def hear_the_beat():
    Installation.objects.update_or_create(pk=Installation.ID, defaults={"last_tick_at": timezone.now()})


def sheet_for(plan, text):
    return read_pasted(text, plans.needed_columns(plan))


def batch_of(pool, *names, rows=None, **options):
    """A batch that greets each name. It has had no turn yet."""
    plan = Batch(
        **{"name": "Greetings", "pool": pool, "prompt": "Greet {name}", "created_at": timezone.now()} | options
    )
    plans.check_plan(plan)
    return create_batch(plan, sheet_for(plan, rows or "\n".join(["name", *names])))


def states(batch):
    return list(batch.rows.order_by("number").values_list("state", flat=True))


def only_row(batch):
    return batch.rows.get()


def live_task(phone):
    return Task.objects.get(LIVE, device=phone.id)


def work(phone, terminal="ok", **fields):
    """The phone carries out the task on offer, and the monitor loop takes its turn. Returns the prompt."""
    prompt = phone.start().prompt
    phone.finish(terminal, **fields)
    tick()
    return prompt


def ask(phone, *args, **question):
    """Likewise, but the task ends with a question. Returns its id."""
    task_id = phone.start().task_id
    phone.ask(*args, **question)
    tick()
    return task_id


def warning_about(actor, batch, chosen=EVERY_ROW):
    with pytest.raises(retrying.MayHaveActed) as raised:
        retrying.retry(actor, batch.pk, chosen)
    return raised.value.chosen


def retry_anyway(actor, batch, chosen=EVERY_ROW):
    return retrying.retry(actor, batch.pk, chosen, confirmed=warning_about(actor, batch, chosen).shown)
