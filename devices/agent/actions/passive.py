"""The actions that neither touch the phone nor count as a step."""

import json
from contextlib import suppress
from math import ceil

from pydantic import Field, JsonValue, field_validator

from devices.agent.actions.aiming import element_at
from devices.agent.actions.base import Action, BadMove, Index
from devices.agent.screen import Screen
from devices.agent.screen.listing import in_full, out_of_view
from devices.protocol import MAX_FIELDS, AskedField, ControlType, Json, Text

PAGE_CHARS = 12_000


class Look(Action):
    """Get a picture with the next turn. Use it for nameless controls, colours, shapes and what is not listed."""

    name = "look"


class Read(Action):
    """Get an element or the screen whole: uncut texts, every id, and what is known to lie out of view."""

    name = "read"

    element: Index | None = None
    page: int = Field(default=1, ge=1, le=10**6)

    def text(self, screen: Screen, whole_page: Screen) -> str:
        element = None if self.element is None else element_at(self.element, screen)
        whole = "\n".join([*in_full(screen, element), *out_of_view(whole_page, screen, element)])
        pages = max(1, ceil(len(whole) / PAGE_CHARS))
        if self.page > pages:
            raise BadMove(f"The last page is {pages}.")
        # The mark keeps a page that starts inside a text from passing for a line of the briefing.
        start = "…" if self.page > 1 else ""
        return f"{start}{whole[(self.page - 1) * PAGE_CHARS :][:PAGE_CHARS]}\n(page {self.page} of {pages})"


class Ask(Action):
    """Hand over to a person. need_login_details: they give the values of fields, which become secrets.
    need_login, captcha: they do it on the phone. needs_confirmation: a yes or no. message_user: any other question."""

    name = "ask"

    control_type: ControlType
    question: str = Field(min_length=1, max_length=2000)
    fields: list[AskedField] = Field(default=[], max_length=MAX_FIELDS)


class Finish(Action):
    """End the task. success is true only if the screen has shown that it was done. data is the facts asked for."""

    name = "finish"

    success: bool
    summary: Text = Field(min_length=1)
    data: Json = None

    @field_validator("data", mode="before")
    @classmethod
    def _decoded(cls, data: JsonValue) -> JsonValue:
        """Read an object that was sent as a string of JSON, as models often do."""
        if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                data = json.loads(data)
        return data
