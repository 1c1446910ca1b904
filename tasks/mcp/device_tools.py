"""The tools for devices and sessions."""

from typing import Annotated, Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet
from pydantic import Field
from typing_extensions import TypedDict

from devices.ids import lookup_id
from devices.models import DefaultDevice, Device
from tasks import lifecycle
from tasks.lifecycle import DEFAULT_TTL_S, Actor, BadInput, Code, Refusal, in_thread, no_such_device
from tasks.mcp.arguments import AnyDevice, Arguments, Number
from tasks.mcp.registry import ADDS, READS, SETS, STOPS, tool
from tasks.mcp.views import optional_id, timestamp
from tasks.models import Handoff, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE


class DeviceView(TypedDict):
    device_id: str
    device_name: str
    device_model: str | None
    device_kind: str | None
    status: Literal["online", "offline"]
    paused: bool
    is_default: bool
    last_seen: str | None
    busy: bool
    active_task_id: str | None
    open_handoffs: int
    pool: str


def _in_service(actor: Actor) -> QuerySet[Device]:
    return Device.objects.filter(actor.reach("pool"), retired_at=None)


def _default_device_id(actor: Actor) -> UUID | None:
    chosen = DefaultDevice.objects.filter(user=actor.user_id).values("device")
    ids = _in_service(actor).values_list("pk", flat=True)
    candidates = list(ids.filter(pk__in=chosen)) or list(ids[:2])
    return candidates[0] if len(candidates) == 1 else None


def given_or_default(actor: Actor, device_id: str | None) -> str:
    if found := device_id or _default_device_id(actor):
        return str(found)
    if _in_service(actor).exists():
        raise BadInput("You have several devices and no default. Pass device_id, or call set_default_device.")
    raise Refusal(Code.DEVICE_NOT_FOUND, "Your pools have no devices. Add one with `handrail createdevice`.")


def _views(actor: Actor, devices: QuerySet[Device]) -> list[DeviceView]:
    default_id = _default_device_id(actor)
    tasks = (lifecycle.settled(actor, task) for task in Task.objects.filter(LIVE, device__in=devices))
    active = {task.device_id: task.pk for task in tasks if task.live}
    waiting = dict(Handoff.objects.filter(OPEN, device__in=devices).values_list("device").annotate(Count("pk")))
    return [
        {
            "device_id": str(device.pk),
            "device_name": device.name,
            "device_model": device.model or None,
            "device_kind": device.kind or None,
            "status": "online" if device.online else "offline",
            "paused": device.paused,
            "is_default": device.pk == default_id,
            "last_seen": timestamp(device.last_seen) if device.last_seen else None,
            "busy": device.busy,
            "active_task_id": optional_id(active.get(device.pk)),
            "open_handoffs": waiting.get(device.pk, 0),
            "pool": device.pool.name,
        }
        for device in devices.select_related("pool").order_by("name", "pk")
    ]


def _view(actor: Actor, device_id: str | None) -> DeviceView:
    pk = lookup_id(given_or_default(actor, device_id))
    views = _views(actor, _in_service(actor).filter(pk=pk))
    if not views:
        raise no_such_device()
    return views[0]


class DeviceList(TypedDict):
    account_email: str | None
    devices: list[DeviceView]


@tool("List phones", READS)
def list_devices(actor: Actor, arguments: Arguments) -> DeviceList:
    """List the Android phones that you can use, with their ids and whether each is online and free."""
    assert actor.user_id is not None
    email = User.objects.filter(pk=actor.user_id).values_list("email", flat=True).first()
    return {"account_email": email or None, "devices": _views(actor, _in_service(actor))}


class OneDevice(Arguments):
    device_id: str
    """From list_devices."""


@tool("Choose the default phone", SETS)
def set_default_device(actor: Actor, arguments: OneDevice) -> DeviceView:
    """Choose the phone that the other tools use when device_id is left out. The choice is kept for your user."""
    assert actor.user_id is not None
    if not arguments.device_id:
        raise no_such_device()
    view = _view(actor, arguments.device_id)
    DefaultDevice.objects.update_or_create(user_id=actor.user_id, defaults={"device_id": view["device_id"]})
    view["is_default"] = True
    return view


@tool("Phone status", READS)
def phone_device_status(actor: Actor, arguments: AnyDevice) -> DeviceView:
    """Show whether a phone is online, paused or busy with work begun on the phone itself, its live task,
    and how many of its questions wait for a person."""
    return _view(actor, arguments.device_id)


@tool("Pause a phone", SETS)
def phone_device_pause(actor: Actor, arguments: AnyDevice) -> DeviceView:
    """Keep a phone from starting tasks: they stay pending until phone_device_resume or their queue deadline.
    A task that is already running goes on; use phone_task_pause for that."""
    device = lifecycle.pause_device(actor, _view(actor, arguments.device_id)["device_id"])
    return _view(actor, str(device.pk))


@tool("Resume a phone", SETS)
def phone_device_resume(actor: Actor, arguments: AnyDevice) -> DeviceView:
    """Let a paused phone start tasks again. This does not resume a paused task; use phone_task_resume for that."""
    device = lifecycle.resume_device(actor, _view(actor, arguments.device_id)["device_id"])
    return _view(actor, str(device.pk))


@tool("Read a phone's state", READS)
async def phone_get_state(actor: Actor, arguments: AnyDevice) -> dict[str, Any]:
    """Ask the phone itself for its battery, network, locale, foreground app and installed apps.
    It touches nothing and leaves a running task alone. Refused with device_timeout after 10 s."""
    request = await in_thread(lambda: lifecycle.request_state(actor, given_or_default(actor, arguments.device_id)))
    return await lifecycle.wait_for_result(request)


class SessionStart(AnyDevice):
    ttl_s: Annotated[float, Field(ge=1, le=7 * 24 * 60 * 60), Number] = DEFAULT_TTL_S
    """How long the session lasts, in seconds."""


class SessionStarted(TypedDict):
    session_id: str
    device_id: str
    expires_at: str


@tool("Start a session", ADDS)
def phone_session_start(actor: Actor, arguments: SessionStart) -> SessionStarted:
    """Open a session, to group related tasks on one phone. Optional: phone_run_task opens one if given none.
    When a session expires, its live task ends and its open questions close."""
    session = lifecycle.start_session(actor, given_or_default(actor, arguments.device_id), arguments.ttl_s)
    return {
        "session_id": str(session.pk),
        "device_id": str(session.device_id),
        "expires_at": timestamp(session.expires_at),
    }


class OneSession(Arguments):
    session_id: str


class SessionEnded(TypedDict):
    session_id: str
    status: Literal["ended"]


@tool("End a session", STOPS)
def phone_session_end(actor: Actor, arguments: OneSession) -> SessionEnded:
    """End a session. This stops its live task and closes its open questions unanswered, so do not call it
    while a person may still answer. Its tasks stay readable."""
    return {"session_id": str(lifecycle.end_session(actor, arguments.session_id).pk), "status": "ended"}
