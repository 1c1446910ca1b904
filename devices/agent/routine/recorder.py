"""What each step records, so that any finished job can become a routine, and a routine's runs can be looked at."""

import json
import zlib
from dataclasses import replace

from pydantic import JsonValue

from devices.agent.actions import Move, OpenApp, Type
from devices.agent.context import Context
from devices.agent.routine.sight import elements_of
from devices.agent.screen import Element, Screen
from devices.agent.screen.elements import Path
from devices.agent.secrets.logins import part_taken_by
from devices.agent.secrets.owners import owner_of
from devices.agent.view import View
from devices.protocol import MAX_NAME_CHARS
from devices.routines.recordings import Record, SecretUse
from devices.routines.texts import folded

KEPT_TEXTS = 50
KEPT_POINTS = 300


class Recorder:
    def __init__(self, context: Context) -> None:
        self._app_names = {app.package: app.name[:MAX_NAME_CHARS] for app in context.apps}
        self._prompt, self._memory, self._guard = folded(context.task.prompt), context.memory, context.guard
        self._keyring, self._scrubber = context.keyring, context.scrubber
        self._pointed: list[tuple[Element, Screen]] = []
        self._left_as: str | None = None  # the screen's signature when a person paused the task

    def point_at(self, number: int, screen: Screen) -> None:
        self._pointed.append((screen.elements[number], screen))

    def paused_at(self, view: View) -> None:
        self._left_as = self._left_as or view.signature

    def step(self, move: Move, view: View, sensitive: str) -> Record:
        """Record a move before it is carried out, which may use its secret up."""
        action, target = move.action, view.safe_move(move).target
        arguments = {
            key: self._scrubber.json(value) if key in ("text", "url", "app") else value
            for key, value in action.arguments.items()
            if key not in ("element", "secret")
        }
        if isinstance(action, Type) and action.text is not None and arguments["text"] != action.text:
            arguments = {"text": "«secret»"}  # even the words around a secret are not kept
        seen = self.screen(view, keeps_all=action.name != "scroll")
        if isinstance(action, Type) and action.text:
            self._memory.typed = [*self._memory.typed, _mark(str(arguments["text"]))][-KEPT_TEXTS:]
        page = self._guard.read(view.safe)
        field = target if target and target.role == "field" else None
        return seen.model_copy(
            update={
                "action": action.name,
                "arguments": arguments,
                "target": target.path if target else None,
                "sensitive": sensitive,
                "app_name": self._app_names.get(action.app, "") if isinstance(action, OpenApp) else "",
                "secret": self._use_of(action.secret, field, view) if isinstance(action, Type) else None,
                "dismisses": target is not None and target.role == "button" and page.dismisses(target),
                "searches": page.purpose(field) == "search" if field else bool(target and page.says("search", target)),
            }
        )

    def screen(self, view: View, result: JsonValue = None, keeps_all: bool = True) -> Record:
        """Record a page, or without `keeps_all` only what is in view.

        An earlier job may have left a secret here that this one does not know for one. So a field's contents are kept
        only if this job accounts for them.
        """
        found = (view.safe.find(element, seen_on) for element, seen_on in self._pointed)
        pointed: tuple[Path, ...] = tuple(element.path for element in found if element)[-KEPT_POINTS:]
        told = f"{self._prompt}\n{json.dumps(result, ensure_ascii=False)}"

        def kept(element: Element) -> Element:
            if element.role != "field" or not element.value or element.path in pointed:
                return element
            is_ours = folded(element.value) in told or _mark(element.value) in self._memory.typed
            return element if is_ours else replace(element, value="")

        screen, owner = view.safe, owner_of(view.safe)
        bar = next((each.value for each in screen.content if each.is_address_bar and not each.focused), "")
        elements = elements_of(view)
        if not keeps_all:
            elements = [each for each in elements if not each.whole or each.bounds.overlaps(screen.display)]
        return Record(
            format=2,
            app=screen.app[:MAX_NAME_CHARS],
            site=owner.site if owner else "",
            address=bar.partition("?")[0].partition("#")[0][:MAX_NAME_CHARS] if self._memory.step_count == 0 else "",
            width=screen.width,
            height=screen.height,
            elements=tuple(map(kept, elements)),
            pointed=pointed,
            helped=self._memory.helped or self._left_as not in (None, view.signature),
        )

    def start_afresh(self) -> None:
        self._pointed, self._left_as, self._memory.helped = [], None, False

    def _use_of(self, name: str | None, field: Element | None, view: View) -> SecretUse | None:
        if (secret := self._keyring.secrets.get(name or "")) is None:
            return None
        signs_in = field is not None and part_taken_by(field, self._guard.read(view.safe)) is not None
        return SecretUse(name=secret.answers[:MAX_NAME_CHARS], captcha="captcha" in secret.fits, signs_in=signs_in)


def _mark(text: str) -> int:
    return zlib.crc32(folded(text).encode(errors="replace"))
