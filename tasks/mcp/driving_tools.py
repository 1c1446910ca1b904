"""The tool with which a caller plans a task's steps."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field, WithJsonSchema

from devices.agent.planners.manual import ACTION_MANUAL, CALLERS_SCHEMA, CONDUCT, checked
from devices.protocol import Json
from tasks import lifecycle
from tasks.lifecycle import Actor, in_thread
from tasks.mcp.arguments import WAIT_S, Number, OneTask, Seconds
from tasks.mcp.elicitation import Offers
from tasks.mcp.reading_tools import Monitor, Monitored, phone_task_monitor
from tasks.mcp.registry import ACTS, tool

_SECTION = "\n\n# "
_SCREEN = f"{_SECTION}Screen"


class Act(OneTask):
    turn: Annotated[int, Field(ge=1, le=2**31 - 1), Number]
    action: Annotated[dict[str, Json], AfterValidator(checked), WithJsonSchema(CALLERS_SCHEMA)] = Field(
        description=ACTION_MANUAL
    )
    timeout_s: Seconds = WAIT_S
    follow_handoffs: bool = False


# The manual is in two parts, since hosts cut both a long description and a large schema.
@tool("Take a step in a task that you drive", ACTS, also=CONDUCT)
async def phone_task_act(actor: Actor, arguments: Act, offers: Offers) -> Monitored:
    """Answer turn.number of a task started with drive: true. It waits timeout_s (at most 120) and returns the next
    turn or the task's end. If monitor_timed_out is true, call phone_task_monitor. A turn waits ten minutes for its
    one action; sending the same one again is safe.

    The next briefing has the screen, and of the rest only what is new; phone_task_status has all of it. A Notice at
    its end says what went wrong.

    When a step needs a person, the task ends with needs_user_control. Never decide for them: show your user
    handoff.url and call phone_task_monitor with follow_handoffs: true. If someone watches the console, pass
    follow_handoffs here and save that call. The job goes on under a new task_id, with an approved step carried out
    unless the briefing says otherwise."""
    answered = await in_thread(_act, actor, arguments)
    waiting = Monitor(
        task_id=arguments.task_id, timeout_s=arguments.timeout_s, follow_handoffs=arguments.follow_handoffs
    )
    view = await phone_task_monitor(actor, waiting, offers)
    if (turn := view["turn"]) and turn["briefing"]:
        turn["briefing"] = news(turn["briefing"], answered)
        # The start gave these, and the end will again.
        view["job_id"] = view["session_id"] = view["device_id"] = None
        view["prompt"] = view["created_at"] = view["expires_at"] = None
    return view


def _act(actor: Actor, arguments: Act) -> str:
    """Returns the briefing that the action answers. For a repeat that is gone, so its reply will be whole."""
    turn = lifecycle.waiting_turn(lifecycle.read_task(actor, arguments.task_id, arguments.session_id))
    lifecycle.act_on_turn(actor, arguments.task_id, arguments.turn, arguments.action, arguments.session_id)
    return turn.briefing if turn and turn.number == arguments.turn else ""


def news(briefing: str, answered: str) -> str:
    """The briefing without the lines that the `answered` one had. The screen and what follows it stay whole.

    A caller's model still has the earlier turns in its conversation.
    """
    memory, heading, screen = briefing.rpartition(_SCREEN)
    if not heading:
        return briefing
    known = Counter((title, line) for title, lines in _sections(answered.rpartition(_SCREEN)[0]) for line in lines)
    written = ""
    for title, lines in _sections(memory):
        new = []
        for line in lines:
            known[title, line] -= 1
            if known[title, line] < 0:
                new.append(line)
        if new:
            written += "\n".join([_SECTION + title, *new])
    return (written + heading + screen).lstrip("\n")


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    for section in f"\n\n{text}".split(_SECTION)[1:]:
        title, *lines = section.split("\n")
        yield title, lines
