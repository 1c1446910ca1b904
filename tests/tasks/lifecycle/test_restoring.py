import pytest

from tasks.lifecycle import hold_phones
from tests.support.cast import fresh


@pytest.mark.parametrize("age_s", [0, 86_400])
def test_a_task_that_had_not_started_at_the_backup_may_have_acted_since(phone, caller, clock, age_s):
    task = phone.given(caller)
    clock(age_s)
    hold_phones()
    task = fresh(task)
    assert (task.live, task.job.may_have_acted, task.device.paused) == (False, True, True)
