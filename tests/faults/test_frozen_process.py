from concurrent.futures import ThreadPoolExecutor

import pytest

FREEZE_HOLDING_THE_LOCK = """
import builtins
builtins.frozen = lifecycle.locking.changing_device(lifecycle.SYSTEM, {device_id!r})
frozen.__enter__().device.name = "Never stored"
"""
THAW = """
from django.db import Error
try:
    frozen.__exit__(None, None, None)
except Error:
    result = "refused"
"""


@pytest.mark.services
def test_a_process_frozen_in_a_change_loses_its_lock_and_its_change(server, team):
    """Or the calls that wait for that one phone would take every database thread of every other process."""
    phone = team.phone()
    task_id = team.call.start(phone.id)
    with ThreadPoolExecutor(8) as threads:
        server.evaluate(FREEZE_HOLDING_THE_LOCK.format(device_id=phone.id))
        try:
            cancels = [threads.submit(team.call, "phone_task_cancel", task_id=task_id) for _ in range(8)]
            assert {cancel.result(20)["terminal"] for cancel in cancels} == {"stopped_by_user"}
        finally:
            thawed = server.evaluate(THAW)
    assert thawed == "refused"
    assert team.call("phone_device_status", device_id=phone.id)["device_name"] == "Pixel"
