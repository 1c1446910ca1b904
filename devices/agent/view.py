"""One reading of the screen, and its twin without secrets."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from PIL.Image import Image

from devices.agent.actions.base import Move, Wording
from devices.agent.drivers.base import NoImage, Observation
from devices.agent.guard import Guard
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.elements import SYSTEM_UI
from devices.agent.screen.pictures import PictureNames, covered, encoded, marked, ringed
from devices.agent.screen.tree import UnreadableTree, whole_page
from devices.agent.secrets.scrubbing import Scrubber, secret_boxes

STATUS_BAR = 0.06  # of the height
ONLY_THE_PICTURE = "changed only the picture"
NO_SCREENSHOT = {"timeout": "The screenshot timed out.", "corrupt": "The screenshot is corrupt."}


class Shot(NamedTuple):
    """A screenshot, or why there is none. It was taken after the tree `before`, and before its view's own."""

    image: Image | None
    no_image: NoImage | None
    before: Screen

    @property
    def below_clock(self) -> Image | None:
        image = self.image
        return image.crop((0, int(image.height * STATUS_BAR), image.width, image.height)) if image else None


class View:
    """One reading. `screen` is for the guard alone; whatever leaves the agent comes from `safe`."""

    def __init__(
        self,
        observation: Observation,
        shot: Shot | None,
        read_at: float,
        scrubber: Scrubber,
        guard: Guard,
        names: PictureNames,
    ) -> None:
        self.observation = observation
        self.screen = observation.screen
        self.shot = shot  # None if no picture was asked for
        self.last_shot = shot  # the latest of this same screen, only to tell whether an action changed the pixels
        self.fleeting: list[View] = []  # what showed before it while the app was loading, such as a message that faded
        self._read_at = read_at
        self._scrubber = scrubber
        self._guard = guard
        picture = shot.below_clock if shot and not self.screen.usable else None
        self._picture_name = names.name(picture) if picture else ""

    def take_over_from(self, earlier: "View") -> None:
        """Keep what has been worked out for an earlier reading of the very same screen."""
        known = vars(earlier)
        vars(self).update({name: known[name] for name in ("safe", "page", "safe_page") if name in known})

    @property
    def age_s(self) -> float:
        """The time since its tree was asked for."""
        return time.monotonic() - self._read_at

    @property
    def no_image(self) -> NoImage | None:
        return self.shot.no_image if self.shot else None

    @cached_property
    def safe(self) -> Screen:
        return self._scrubber.screen(self.screen, self._guard)

    @cached_property
    def page(self) -> Screen:
        """Like `screen`, with all that the phone tells of beyond its edges."""
        try:
            return whole_page(self.screen)
        except UnreadableTree:
            return self.screen

    @cached_property
    def safe_page(self) -> Screen:
        return self._scrubber.screen(self.page, self._guard)

    @cached_property
    def signature(self) -> str:
        return self.screen.app + self._picture_name if self._picture_name else self.screen.signature

    def prepare(self) -> tuple[str, Screen, bool]:
        """Work out now what is slow for a long text. Each is kept for when it is asked for."""
        return self.signature, self.safe, self.has_moved_a_secret

    def is_as(self, other: "View") -> bool:
        """Whether the two say the same, in the same places."""
        is_still = [e.bounds for e in self.screen.content] == [e.bounds for e in other.screen.content]
        return is_still and self.signature == other.signature

    def lack_of_change(self, before: "View") -> str:
        """Words for a planner, if the listing is as it was before its action."""
        if not (self.is_as(before) and self.screen.focused == before.screen.focused):
            return ""
        if not (self.last_shot and before.last_shot):
            return ""
        is_same = self.last_shot.below_clock == before.last_shot.below_clock
        return "changed nothing on the screen" if is_same else ONLY_THE_PICTURE

    def safe_move(self, move: Move) -> Move:
        """The move with its target as it may be spoken of: no secret, and nothing from the status bar."""
        target = move.target
        is_private = target is not None and _is_in_status_bar(target, self.screen)
        return replace(move, target=self.safe.elements[target.index] if target and not is_private else None)

    def wording(self, move: Move) -> Wording:
        return self.safe_move(move).wording

    @cached_property
    def has_moved_a_secret(self) -> bool:
        """Whether the trees on either side of the picture disagree about where secrets show in it."""
        if self.shot is None or self.shot.before == self.screen:
            return False
        before = self.shot.before
        if (before.width, before.height) != (self.screen.width, self.screen.height):
            return True
        return secret_boxes(before, self._scrubber.screen(before, self._guard)) != secret_boxes(self.screen, self.safe)

    @cached_property
    def live_picture(self) -> Image | None:
        """The picture for a person who takes over, with a bar over each secret."""
        if self.shot is None or self.shot.image is None or self.has_moved_a_secret:
            return None
        return covered(self.shot.image, self.screen, secret_boxes(self.screen, self.safe), "hidden")

    @property
    def picture(self) -> Image | None:
        """The picture for the model and the record. With no tree there is no telling where a secret shows, so none."""
        has_trees = self.shot is not None and self.shot.before.usable and self.screen.usable
        return self.live_picture if has_trees or not self._scrubber else None

    @property
    def planners_picture(self) -> Image | None:
        """The same without the status bar's words, which can be another app's notification."""
        if self.shot is None or (picture := self.picture) is None:
            return None
        screens = self.shot.before, self.screen
        private = {e.bounds for screen in screens for e in screen.elements if _is_in_status_bar(e, screen) and e.label}
        if not any(element.package == SYSTEM_UI for element in self.screen.elements):  # Portal leaves the bar out
            tops = (element.bounds.top for element in self.screen.content if element.label or element.value)
            if bottom := min([int(self.screen.height * STATUS_BAR), *tops]):
                private.add(Bounds(0, 0, self.screen.width, bottom))
        return covered(picture, self.screen, [*private])

    async def screenshot(self, ring: Bounds | None = None, marks: Mapping[str, Bounds] | None = None) -> str | None:
        picture = self.picture
        if picture and marks:
            picture = marked(picture, self.screen, marks)
        return await encoded(ringed(picture, self.screen, ring) if picture and ring else picture, self.screen)


def _is_in_status_bar(element: Element, screen: Screen) -> bool:
    return element.package == SYSTEM_UI != screen.app
