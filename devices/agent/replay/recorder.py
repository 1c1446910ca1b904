"""What each step records, so that any finished job can become a routine."""

import json

from pydantic import JsonValue

from devices.agent.actions import Move, OpenApp, Type
from devices.agent.drivers.base import App
from devices.agent.guard import Guard
from devices.agent.handoffs.memory import Memory
from devices.agent.observer import View
from devices.agent.screen import Element, Screen
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.vault import Keyring, Vault
from devices.protocol import MAX_NAME_CHARS, MAX_RECORD_BYTES, json_bytes
from devices.routines.finding import text_mark
from devices.routines.records import MAX_ITEMS, TEXT_CHARS, Item, RecordedScreen, RecordedStep, SecretUse, Snapshot
from devices.routines.template import tidy

KEPT_TEXTS = 50


def snapshot(screen: Screen) -> Snapshot:
    """Of a screen that holds no secret. A browser's address bar says only which site this is."""
    owner = owner_of(screen)
    items = tuple(_item(element) for element in screen.listed if not element.is_address_bar or element.focused)
    return Snapshot(app=screen.app[:MAX_NAME_CHARS], site=owner.site if owner else "", items=items)


def _item(element: Element) -> Item:
    return Item(
        number=element.index,
        role=element.role,
        box=element.bounds,
        id=element.id[:MAX_NAME_CHARS],
        names=tuple(filter(None, map(tidy, element.names))),
        caption=tidy(element.caption),
        value=tidy(element.value),
        within=element.within,
        push=element.is_push_button,
        container=element.is_container,
        on=element.checked,
        enabled=element.enabled,
        password=element.password,
    )


class Recorder:
    def __init__(
        self, prompt: str, memory: Memory, vault: Vault, keyring: Keyring, guard: Guard, apps: list[App]
    ) -> None:
        self._app_names = {app.package: app.name[:MAX_NAME_CHARS] for app in apps}
        self._prompt, self._memory, self._keyring, self._guard = tidy(prompt), memory, keyring, guard
        self._scrubber = vault.scrubber
        self._pointed: list[tuple[Element, Screen]] = []
        self._left_as: str | None = None  # the screen's signature when a person paused the task

    def point_at(self, number: int, screen: Screen) -> None:
        self._pointed.append((screen.elements[number], screen))

    def paused_at(self, view: View) -> None:
        self._left_as = self._left_as or view.signature

    def step(self, move: Move, view: View, sensitive: str) -> RecordedStep:
        """Made before the move is carried out, which may use its secret up."""
        action, target = move.action, view.safe_move(move).target
        arguments = {
            key: self._scrubber.json(value) if key in ("text", "url", "app") else value
            for key, value in action.arguments.items()
            if key not in ("element", "secret")
        }
        if isinstance(action, Type) and action.text is not None and arguments["text"] != action.text:
            arguments = {"text": "«secret»"}  # even the words around a secret are not kept
        secret = self._keyring.secrets.get(action.secret or "") if isinstance(action, Type) else None
        seen = self.screen(view)
        if isinstance(action, Type) and action.text:
            self._memory.typed = [*self._memory.typed, text_mark(tidy(str(arguments["text"])))][-KEPT_TEXTS:]
        return RecordedStep(
            **dict(seen),
            action=action.name,
            arguments=arguments,
            target=target.index if target else None,
            sensitive=sensitive,
            app_name=self._app_names.get(action.app, "") if isinstance(action, OpenApp) else "",
            secret=SecretUse(name=secret.answers[:MAX_NAME_CHARS], captcha="captcha" in secret.fits)
            if secret
            else None,
            dismisses=target is not None and target.role == "button" and self._guard.read(view.safe).dismisses(target),
        )

    def screen(self, view: View, result: JsonValue = None) -> RecordedScreen:
        """An earlier job may have left a secret here that this one does not know for one.

        So a field's contents are kept only if this job accounts for them.
        """
        found = (view.safe.find(element, seen_on) for element, seen_on in self._pointed)
        pointed = tuple(element.index for element in found if element)[-MAX_ITEMS:]
        told = f"{self._prompt}\n{json.dumps(result, ensure_ascii=False)}"

        def kept(item: Item) -> Item:
            is_ours = item.number in pointed or item.value in told or text_mark(item.value) in self._memory.typed
            return item if is_ours or item.role != "field" else item.model_copy(update={"value": ""})

        seen = snapshot(view.safe)
        return RecordedScreen(
            format=1,
            screen=seen.model_copy(update={"items": tuple(map(kept, seen.items))}),
            pointed=pointed,
            helped=self._memory.helped or self._left_as not in (None, view.signature),
            guided=self._memory.remarks > 0,
        )

    def start_afresh(self) -> None:
        self._pointed, self._left_as, self._memory.helped = [], None, False


def within_limits(record: RecordedScreen) -> JsonValue:
    """A large screen keeps the items nearest to the one that matters. None if even that is too large."""
    items = [_clipped(item) for item in record.screen.items]
    wanted = (record.target, *record.pointed) if isinstance(record, RecordedStep) else record.pointed
    centre = next((place for place, item in enumerate(items) if item.number in wanted), 0)
    size = MAX_ITEMS
    while size:
        first = max(0, min(centre - size // 2, len(items) - size))
        screen = record.screen.model_copy(update={"items": tuple(items[first : first + size])})
        written: JsonValue = record.model_copy(update={"screen": screen}).model_dump(mode="json", exclude_defaults=True)
        if json_bytes(written) <= MAX_RECORD_BYTES * 0.9:  # storing may turn a character into a longer one
            return written
        size = min(size, len(items)) * 2 // 3
    return None


def _clipped(item: Item) -> Item:
    if sum(map(len, (*item.names, item.caption, item.value))) <= TEXT_CHARS:
        return item
    names = tuple(name[: TEXT_CHARS // len(item.names)] for name in item.names)
    return item.model_copy(
        update={"names": names, "caption": item.caption[:TEXT_CHARS], "value": item.value[:TEXT_CHARS]}
    )
