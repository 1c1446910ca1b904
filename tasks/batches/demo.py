"""The batch and the schedule that the demo shows."""

from django.contrib.auth.models import User

from devices.models import Pool
from tasks.batches.creating import create_batch
from tasks.batches.replaying import use_routine
from tasks.batches.schedules import save_schedule
from tasks.batches.sheets import read_pasted
from tasks.models import Batch, RoutineVersion, Schedule

PROMPT = 'Send "Your order {order} is ready" to {name}'
ORDERS = """\
name,order
Ana,0041
Ben,0042
Chloé,0043
Dmitri,0044
Eun-ji,0045
Farid,0046
Grete,0047
Hiro,0048
"""


def seed_demo(pool: Pool, user: User, routine: RoutineVersion | None = None) -> None:
    """For a pool of simulated phones. Whichever of the two is there already is left alone."""
    if not Batch.objects.filter(pool=pool, run=None).exists():
        plan = Batch(
            name="Orders ready for pick-up",
            pool=pool,
            author=user,
            prompt=PROMPT,
            approve=["send"],
            approve_app="sim.messages",
            approve_recipient="{name}",
        )
        if routine:
            use_routine(plan, routine)
        create_batch(plan, read_pasted(ORDERS, ["name", "order"]))
    if not Schedule.objects.filter(pool=pool).exists():
        check = "What is the battery level?"
        save_schedule(Schedule(name="Morning battery check", pool=pool, author=user, prompt=check, cron="0 8 * * *"))
