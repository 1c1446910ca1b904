from datetime import UTC, datetime

import pytest
import time_machine

from tasks.batches.schedules import save_schedule
from tasks.lifecycle import BadInput
from tasks.models import Schedule
from tests.support.batches import ask, batch_of, tick, work

pytestmark = pytest.mark.any_size


@pytest.fixture(autouse=True)
def travel():
    with time_machine.travel(datetime(2024, 2, 28, 23, 58, tzinfo=UTC), tick=False) as traveller:
        yield lambda *moment: traveller.move_to(datetime(*moment, tzinfo=UTC))


@pytest.mark.parametrize(
    ("zone", "days"),
    [("UTC", "2024-02-27 2024-02-28 2024-02-29"), ("Asia/Tokyo", "2024-02-28 2024-02-29 2024-03-01")],
)
def test_a_date_is_that_of_the_batchs_zone(pool, phone, zone, days):
    batch_of(pool, "Ann", prompt="{name}: {yesterday} {Today} {tomorrow}", time_zone=zone)
    tick()
    assert work(phone) == f"Ann: {days}"


def test_rows_agree_across_midnight(pool, phone, travel):
    batch_of(pool, "Ann", "Bo", prompt="{name} {today}")
    travel(2024, 2, 29, 0, 1)
    tick()
    assert [work(phone), work(phone)] == ["Ann 2024-02-28", "Bo 2024-02-28"]


def test_a_column_of_that_name_goes_first_and_must_be_filled(pool, phone):
    batch_of(pool, rows="A title\nToday\nMonday", prompt="{today} {tomorrow}")
    tick()
    assert work(phone) == "Monday 2024-02-29"
    with pytest.raises(BadInput, match="'today' is empty"):
        batch_of(pool, rows="name,today\nAnn,", prompt="{name} {today}")


def test_a_schedule_that_starts_late_has_the_date_on_which_it_was_due(pool, phone, travel):
    save_schedule(
        Schedule(name="S", pool=pool, prompt="Sum up {today}", cron="50 23 * * *", time_zone="America/Denver")
    )
    travel(2024, 2, 29, 7, 10)  # ten past midnight there
    tick()
    assert work(phone) == "Sum up 2024-02-28"


def test_an_approval_in_advance_covers_the_text_with_its_date(pool, user, phone):
    approval = {"approve": ["send"], "approve_app": "sim.messages", "approve_recipient": "{name}", "author": user}
    batch_of(pool, "Ann", prompt='Send "See you on {tomorrow}" to {name}', **approval)
    tick()
    ask(phone, guarded={"kind": "send", "app": "sim.messages", "recipient": "Ann", "draft": "See you on 2024-02-29"})
    assert phone.task.continues.answer.approved is True


def test_an_unknown_zone_is_refused(pool):
    with pytest.raises(BadInput, match="no time zone named 'Mars'"):
        batch_of(pool, "Ann", time_zone="Mars")
