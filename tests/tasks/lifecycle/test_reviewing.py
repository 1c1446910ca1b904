import pytest

from devices import protocol
from devices.takeover import TextInput
from tasks import lifecycle
from tasks.lifecycle import Actor, Answer, connections, requests
from tasks.models import Event, PhoneRequest
from tests.support.cast import make_user, refused

TYPING = TextInput(text="my-pin-4821")


@pytest.fixture
def colleague(pool):
    return Actor.for_user(make_user("colleague", pool))


def sent_to(phone):
    return connections.refresh(phone.connection).requests


def reply(phone, request, **outcome):
    return requests.answer_request(phone.id, protocol.RequestOutcome(request_id=str(request.pk), **outcome))


def test_a_claim_stays_with_the_first_reviewer_until_it_lapses(phone, reviewer, colleague, clock):
    task = phone.asking(reviewer)
    lifecycle.claim_handoff(reviewer, task.pk)
    assert lifecycle.claim_handoff(colleague, task.pk).asked.claimed_by_id == reviewer.user_id
    clock(30)
    assert lifecycle.claim_handoff(colleague, task.pk).asked.claimed_by_id == colleague.user_id


def test_one_person_at_a_time_controls_a_phone(phone, reviewer, colleague, clock):
    task = phone.paused(reviewer)
    lifecycle.request_as_controller(reviewer, task.pk)
    with refused("device_busy"):
        lifecycle.request_as_controller(colleague, task.pk, TYPING)
    clock(30)
    lifecycle.request_as_controller(colleague, task.pk)
    assert [event.actor_name for event in task.events.filter(kind="taken_over").order_by("pk")] == [
        "reviewer",
        "colleague",
    ]


def test_nobody_controls_a_phone_while_a_task_runs(phone, reviewer):
    asked, running = phone.asking(reviewer), phone.running(reviewer)
    for task in (asked, running):
        with refused("device_busy"):
            lifecycle.request_as_controller(reviewer, task.pk)


def test_an_input_is_sent_once_and_kept_nowhere(phone, reviewer):
    task = phone.asking(reviewer)
    request = lifecycle.request_as_controller(reviewer, task.pk, TYPING)
    assert b"4821" not in bytes(PhoneRequest.objects.get().sealed_params)
    assert [frame.params for frame in sent_to(phone)] == [{"kind": "text", "text": "my-pin-4821"}]
    lifecycle.request_as_controller(reviewer, task.pk)
    assert [frame.method for frame in sent_to(phone)] == ["screenshot"]
    assert reply(phone, request, result={})
    assert requests.collect_result(request) == {}
    assert not PhoneRequest.objects.filter(pk=request.pk).exists()
    assert "my-pin" not in repr(list(Event.objects.values()))


def test_an_input_overtaken_by_an_answer_is_not_sent(phone, reviewer):
    task = phone.asking(reviewer)
    request = lifecycle.request_as_controller(reviewer, task.pk, TYPING)
    lifecycle.answer_handoff(reviewer, task.pk, Answer("done"))
    assert sent_to(phone) == []
    with refused("device_error"):
        requests.collect_result(request)


def test_a_request_times_out(phone, caller, clock):
    request = lifecycle.request_state(caller, phone.id)
    assert requests.collect_result(request) is None
    clock(10)
    assert not reply(phone, request, result={})
    with refused("device_timeout"):
        requests.collect_result(request)


def test_a_new_socket_supersedes_a_request(phone, caller):
    request = lifecycle.request_state(caller, phone.id)
    phone.connect()
    assert sent_to(phone) == []
    assert not reply(phone, request, result={})
    with refused("device_error"):
        requests.collect_result(request)
