"""A language model as the planner. Importing this needs the `agent` extra."""

import asyncio
from collections.abc import Callable

from pydantic_ai import BinaryContent, ModelResponse

from devices.agent.actions import Action
from devices.agent.planners import probe
from devices.agent.planners.base import Meter, PlannerError, Situation
from devices.agent.planners.briefing import briefing_in_parts
from devices.agent.planners.providers import ModelClient
from devices.agent.planners.replies import TOOL, Malformed, action_in
from devices.agent.screen.pictures import jpeg
from devices.values import clip

MALFORMED_REPLIES = 3


class ModelPlanner:
    def __init__(self, model: str, url: str | None = None, vision: bool = False) -> None:
        """`model` is `provider:name`, or a name at an OpenAI-compatible `url`.

        Without `vision`, a picture is sent only when it is asked for, or of a screen whose elements cannot be read.
        """
        self._client = ModelClient(model, url)
        self._vision = vision

    async def check(self) -> None:
        """Shows that the key works, that a request of real size arrives whole, and that the model can act."""
        await self._plan(probe.long_situation(), Meter(), self._action_unless_cut, retry=False)

    async def plan(self, situation: Situation, meter: Meter) -> Action:
        return await self._plan(situation, meter, action_in)

    async def _plan(
        self, situation: Situation, meter: Meter, read: Callable[[ModelResponse], Action], *, retry: bool = True
    ) -> Action:
        lasting, changing = briefing_in_parts(situation)
        more: list[str | BinaryContent] = []
        if situation.picture and (self._vision or situation.needs_picture):
            picture = await asyncio.to_thread(jpeg, situation.picture, situation.screen)
            more.append(BinaryContent(picture, media_type="image/jpeg"))
        for _ in range(MALFORMED_REPLIES):
            try:
                return read(await self._client.ask(lasting, changing, more, meter, retry=retry))
            except Malformed as error:
                problem = clip(str(error))
                more.append(f"Nothing in your reply was carried out: {problem}. Answer briefly, by calling {TOOL}.")
        raise PlannerError(f"The model gave no valid action in {MALFORMED_REPLIES} replies. The last: {problem}.")

    def _action_unless_cut(self, response: ModelResponse) -> Action:
        if probe.was_cut(response):
            raise PlannerError(
                f"The server of the model {self._client.name} cut a request of ordinary size, so the model would "
                "miss its rules or the screen. Give it a context of 16,384 tokens or more "
                "(Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)."
            )
        return action_in(response)
