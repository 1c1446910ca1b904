"""Naming, choosing and removing phones in the console."""

from uuid import uuid4

import pytest

from devices.models import Device
from tasks import lifecycle
from tests.support.cast import Phone, make_user


def test_an_operator_renames_and_removes_a_phone(console, pool, phone):
    Phone(pool, "Till")
    page = f"/phones/{phone.id}/"
    assert page in console.get("/overview/").text
    assert "already has a phone named" in console.post(page, {"name": "till"}).text
    console.post(page, {"name": "Desk"})
    console.post(f"{page}remove/")
    device = Device.objects.get(pk=phone.id)
    assert (device.name, bool(device.retired_at)) == ("Desk", True)
    assert "has been removed" in console.get(page).text


def test_a_reviewer_does_neither(console_of, pool, phone):
    console = console_of(make_user("rae", pool, role="reviewer"))
    assert [console.post(f"/phones/{phone.id}/{path}", {"name": "X"}).status_code for path in ("", "remove/")] == [
        403
    ] * 2


def test_a_second_phone_of_one_name_is_refused(console, pool, phone):
    reply = console.post(f"/phones/add/cable/{uuid4()}/", {"name": "Pixel", "pool": pool.name})
    assert ("already has a phone named" in reply.text, Device.objects.count()) == (True, 1)


def test_starting_marks_a_paused_phone_and_never_swaps_one_that_is_gone(console, pool, phone, reviewer):
    task, other = phone.given(reviewer), Phone(pool, "Till").connect()
    lifecycle.pause_device(reviewer, other.id)
    lifecycle.retire_device(reviewer, phone.id)
    choices = console.get(f"/tasks/new/?again={task.pk}").context["form"].fields["device"].choices
    assert choices == [("", "That phone is gone. Choose another"), (other.id, "Till · paused")]


@pytest.mark.parametrize("word", ["istanbul", "İSTANBUL", "Işık", "IŞIK"])
def test_search_finds_turkish_in_either_case(pool, word):
    Phone(pool, "İstanbul ışık")
    assert Device.objects.filter(name__icontains=word).exists()


def test_search_finds_the_question_that_the_list_shows(console, phone, caller):
    task = phone.asking(caller, "message_user", "Which depot in İstanbul?")
    assert "Which depot" in console.get("/tasks/").text
    assert f"/tasks/{task.pk}/" in console.get("/tasks/", {"q": "depot istanbul"}).text
