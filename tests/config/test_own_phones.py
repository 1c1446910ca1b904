"""The phones that `handrail up` registers for itself."""

from unittest.mock import AsyncMock

import pytest

from config import demo
from config.serving import welcome
from config.serving.local_phones import LocalPhones
from devices.agent.portal.tether import Tether
from devices.models import Device
from tasks import lifecycle
from tasks.lifecycle import in_thread
from tasks.models import Schedule
from tests.support.cast import make_user


@pytest.fixture
def start(db, monkeypatch, tmp_path):
    """Returns the demo's first phone, and the token that its agent is given."""
    monkeypatch.setenv("HANDRAIL_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("config.serving.local_phones.Fleet", lambda url, phones, model: phones[0].token)

    def start():
        phones = LocalPhones("http://127.0.0.1:8000", portal=None)
        phones.add_demo(model=None)
        return phones.default.pk, phones.fleets[0]

    return start


def test_a_rotated_phone_comes_back_as_itself_and_its_old_token_stays_dead(start):
    device_id, first = start()
    count = Device.objects.count()
    lifecycle.rotate_token(lifecycle.SYSTEM, device_id)
    again, token = start()
    assert (again, Device.objects.count()) == (device_id, count)
    assert (Device.id_for_token(token), Device.id_for_token(first)) == (device_id, None)
    assert start() == (device_id, token)


def test_a_retired_phone_is_replaced(start):
    retired, _ = start()
    lifecycle.retire_device(lifecycle.SYSTEM, retired)
    device_id, token = start()
    assert Device.id_for_token(token) == device_id != retired


@pytest.mark.django_db(transaction=True)
async def test_the_demo_is_staged_on_phones_that_an_earlier_run_registered(start, monkeypatch):
    monkeypatch.setattr(demo, "_until", AsyncMock())
    monkeypatch.setattr(demo, "_teach", AsyncMock(return_value=None))
    await in_thread(start)
    await in_thread(make_user, welcome.USERNAME, is_superuser=True)
    phones = LocalPhones("http://127.0.0.1:8000", portal=None)
    await in_thread(phones.add_demo, None)
    await demo.stage(*phones.simulated)
    assert await in_thread(Schedule.objects.count) == 1


async def test_a_demo_that_fails_stops_no_phone(monkeypatch, caplog):
    monkeypatch.setattr(demo, "stage", AsyncMock(side_effect=RuntimeError))
    monkeypatch.setattr(Tether, "serve", AsyncMock())
    await LocalPhones("http://127.0.0.1:8000", AsyncMock(), [AsyncMock()], simulated=[Device()]).serve()
    assert "Its phones go on" in caplog.text
