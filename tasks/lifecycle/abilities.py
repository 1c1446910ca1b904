"""Jobs that need more than every phone can do. A relayed one knows nothing of them, and would use its own model."""

from collections.abc import Iterator

from devices import protocol
from devices.models import Device
from tasks.lifecycle import endings
from tasks.lifecycle.actors import SYSTEM
from tasks.lifecycle.change import Change
from tasks.models import Terminal

# By the device's field
_WITHOUT = {
    "can_be_driven": "This phone cannot be driven: another service plans its steps. Leave out drive.",
    "can_replay": "This phone cannot replay a routine: another service plans its steps.",
}


def needed(driven: bool, runs_a_program: bool) -> Iterator[str]:
    if driven:
        yield "can_be_driven"
    if runs_a_program:
        yield "can_replay"


def why_unable(device: Device, driven: bool, runs_a_program: bool) -> str | None:
    return next((_WITHOUT[name] for name in needed(driven, runs_a_program) if not getattr(device, name)), None)


def note(change: Change, hello: protocol.Hello) -> None:
    device, task = change.device, change.task
    device.can_be_driven, device.can_replay = hello.can_be_driven, hello.can_replay
    if task and (why := why_unable(device, task.job.driven, task.job.runs_a_program)):
        endings.complete(change, Terminal.AGENT_ERROR, why, by=SYSTEM)
