"""Seeing more of a screen. Neither action touches the phone or counts as a step."""

from pydantic import Field

from devices.agent.actions.base import Action, BadMove, Index, element_at
from devices.agent.screen import Screen
from devices.agent.screen.listing import in_full, out_of_view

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
        pages = max(1, -(-len(whole) // PAGE_CHARS))
        if self.page > pages:
            raise BadMove(f"The last page is {pages}.")
        # The mark keeps a page that starts inside a text from passing for a line of the briefing.
        start = "…" * (self.page > 1)
        return f"{start}{whole[(self.page - 1) * PAGE_CHARS :][:PAGE_CHARS]}\n(page {self.page} of {pages})"
