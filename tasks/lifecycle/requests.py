"""Short requests to a phone: its state, its screen, a reviewer's tap."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from devices import protocol
from devices.ids import lookup_id
from tasks import sealing
from tasks.lifecycle.actors import PHONE, Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.locking import Id, changing_device, operating_device
from tasks.lifecycle.refusals import Code, Refusal, no_such_device
from tasks.lifecycle.waking.wakeups import Weight
from tasks.models import PhoneRequest, Status


def request_state(actor: Actor, device_id: Id) -> PhoneRequest:
    with changing_device(actor, device_id) as change:
        change.weight = Weight.REQUEST
        return add_request(change, "get_state", {})


def request_screen(actor: Actor, device_id: Id) -> PhoneRequest:
    """Ask for a picture of the screen, to check a phone that is being set up."""
    with operating_device(actor, device_id) as change:
        change.weight = Weight.REQUEST
        return add_request(change, "screenshot", {})


def add_request(change: Change, method: protocol.Method, params: dict[str, Any]) -> PhoneRequest:
    if change.device.retired_at is not None:
        raise no_such_device()
    if not change.device.online:
        raise Refusal(Code.DEVICE_OFFLINE, "The phone is offline. Reconnect it, then try again.")
    change.device.requests_made += 1
    expires_at = change.now + timedelta(seconds=protocol.REQUEST_TIMEOUT_S)
    return change.add(
        PhoneRequest(device=change.device, method=method, sealed_params=sealing.seal(params), expires_at=expires_at)
    )


def take_requests(change: Change) -> list[protocol.Request]:
    """The requests to send now. They count as sent from here on, since a tap must never be repeated."""
    frames = []
    unsent = PhoneRequest.objects.filter(device=change.device, expires_at__gt=change.now)
    for request in unsent.filter(sealed_params__isnull=False).order_by("expires_at"):
        assert request.sealed_params is not None
        params, outcome = sealing.unseal(request.sealed_params), None
        if request.method == "input" and change.task and change.task.status != Status.PAUSED:
            outcome = sealing.seal({"error": "A task is using the phone, so the input was not sent."})
            change.touch()
        else:
            frames.append(protocol.Request(request_id=str(request.pk), method=request.method, params=params))
        PhoneRequest.objects.filter(pk=request.pk).update(sealed_params=None, sealed_outcome=outcome)
    return frames


def supersede_requests(change: Change) -> None:
    if change.device.requests_made:
        PhoneRequest.objects.filter(device=change.device, sealed_outcome=None).delete()


def answer_request(device_id: UUID, outcome: protocol.RequestOutcome) -> bool:
    """Store a request's outcome. False if the request has timed out, been answered or been superseded."""
    with changing_device(PHONE, device_id) as change:
        waiting = PhoneRequest.objects.filter(
            pk=lookup_id(outcome.request_id), device=device_id, sealed_outcome=None, expires_at__gt=change.now
        )
        if not waiting.update(sealed_outcome=sealing.seal({"result": outcome.result, "error": outcome.error})):
            return False
        change.weight = Weight.REQUEST
        change.touch()
        return True


def collect_result(request: PhoneRequest) -> dict[str, Any] | None:
    """The result, which is deleted as it is read; None while there is still time for one."""
    row = PhoneRequest.objects.filter(pk=request.pk)
    stored = row.first()
    sealed = stored.sealed_outcome if stored else None
    if sealed is None and request.expires_at <= timezone.now():
        row.delete()
        raise Refusal(
            Code.DEVICE_TIMEOUT,
            f"The phone did not answer within {protocol.REQUEST_TIMEOUT_S} s. Check on it.",
        )
    if stored is None:
        raise Refusal(Code.DEVICE_ERROR, "The phone reconnected before it answered. Check on it, then try again.")
    if sealed is None:
        return None
    row.delete()
    outcome = sealing.unseal(sealed)
    if outcome["error"] is not None:
        raise Refusal(Code.DEVICE_ERROR, f"The phone could not do it: {outcome['error']}")
    return outcome["result"] or {}
