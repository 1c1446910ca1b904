"""The caller's own model as the planner: each plan is a turn, which `phone_task_act` answers."""

from dataclasses import replace

from devices.agent.actions import Action, BadAction, parse_action
from devices.agent.planners.base import Meter, Situation
from devices.agent.planners.briefing import briefing
from devices.agent.run import Run
from devices.agent.screen import Element, Screen
from devices.agent.screen.listing import shown
from devices.agent.screen.pictures import encoded
from devices.protocol import MAX_NAME_CHARS, MAX_TEXT_CHARS, TurnElement, TurnScreen
from devices.values import clip

ELEMENTS_BYTES = 150_000  # with the briefing and the picture, a turn must fit in a frame
TEXT_CHARS = 2000


class CallerPlanner:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        screenshot = await encoded(situation.picture, situation.screen)
        while True:
            given = await self._run.take_turn(
                briefing(situation), screenshot, situation.needs_picture, _as_data(situation)
            )
            try:
                return parse_action(given)
            except BadAction as problem:  # a server that knows newer actions than this agent
                situation = replace(situation, notice=f"Your last action was not carried out: {problem}.")


def _as_data(situation: Situation) -> TurnScreen:
    screen, elements, room = situation.screen, [], ELEMENTS_BYTES
    for element in (_element(each, screen) for each in shown(screen)):
        if (room := room - len(element.model_dump_json().encode())) < 0:
            break
        elements.append(element)
    width, height = screen.picture_size
    return TurnScreen(
        app=_name(screen.app),
        width=width,
        height=height,
        elements=elements,
        apps={_name(app.package): _name(app.name) for app in situation.apps},
        secrets={_name(name): _name(use) for name, use in situation.secrets.items()},
        notice=clip(situation.notice, MAX_TEXT_CHARS),
    )


def _element(element: Element, screen: Screen) -> TurnElement:
    return TurnElement(
        number=element.index,
        role=element.role,
        label=clip(element.label),
        texts=[] if element.is_container else [clip(name, TEXT_CHARS) for name in element.names],
        value=clip(element.value, TEXT_CHARS),
        password=element.password,
        bounds=(*screen.in_picture(element.bounds[:2]), *screen.in_picture(element.bounds[2:])),
    )


def _name(text: str) -> str:
    return clip(text, MAX_NAME_CHARS)
