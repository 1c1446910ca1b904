"""The document of a page or a frame, reached through our script, which runs where the page's own cannot see it."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Error, Page
from pydantic_core import from_json

from devices.agent.drivers.browser.native import CHROME, OTHER_SITE, Option, progress
from devices.agent.screen import Bounds, Element
from devices.agent.screen.elements import Cell
from devices.sites import site_of

Json = dict[str, Any]

FRAME_PATIENCE_S = 3


def _script(*names: str) -> str:
    return "\n".join((Path(__file__).with_name("scripts") / f"{name}.js").read_text("utf-8") for name in names)


_SIGNAL = f"const SIGNAL = 'x{secrets.token_hex(8)}';"  # the event by which the two scripts talk
IN_THE_PAGES_WORLD = f"{{ {_SIGNAL} {_script('informer')} }}"
IN_OUR_WORLD = f"""globalThis.handrail ??= (() => {{
    {_SIGNAL} {_script("boxes", "words", "controls", "tables", "layers", "sentences", "tree", "hands")}
    return {{ read, frame, nextPaint, scroll, field, setValue, choose }};
}})()"""


async def attach(page: Page, session: CDPSession | None = None) -> CDPSession:
    """A session with the page, or the one given with a frame, whose every document gets the informer."""
    session = session or await page.context.new_cdp_session(page)
    informer = {"source": IN_THE_PAGES_WORLD, "includeCommandLineAPI": True, "runImmediately": True}
    await asyncio.gather(session.send("Page.enable"), session.send("Page.addScriptToEvaluateOnNewDocument", informer))
    return session


@dataclass(frozen=True)
class Reading:
    element: Element
    loading: bool = False
    drop_down: tuple["Document", list[Option]] | None = None  # the one that a tap has opened


@dataclass
class _Tree:
    version: float
    root: Json
    element: Element | None = None  # made once, unless it has frames


class Document:
    def __init__(self, page: Page, session: CDPSession, frame_id: str) -> None:
        self._page, self._session, self._frame_id = page, session, frame_id
        self._script: str | None = None  # the id of its object
        self._frames: dict[str, Document] = {}
        self._known: _Tree | None = None

    async def call(self, function: str, *arguments: object) -> Any:
        """One of the script's functions. If it says that a frame is meant, that frame's."""
        answer = await self._call(function, *arguments)
        if isinstance(answer, dict) and "frame" in answer:
            inner = await (await self._frame(answer["frame"])).call(function, *arguments)
            return inner or (answer.get("otherwise") and await self._call(function, *arguments, True))
        return answer

    async def read(self, place: Json, top_site: str | None = None) -> Reading:
        """`place` says where the document lies on the display."""
        known = self._known
        answer = await self._call("read", place, known and known.version)
        tree = self._known = (
            known if known and not answer["tree"] else _Tree(answer["version"], from_json(answer["tree"]))
        )
        site = site_of(answer["origin"]) or answer["origin"]
        top_site = top_site or site
        places = answer["frames"]
        self._frames = {key: frame for key, frame in self._frames.items() if key in places}
        readings = await asyncio.gather(*(self._read_frame(key, places[key], top_site) for key in places))
        frames = {key: reading.element for key, reading in zip(places, readings, strict=True)}
        if frames or not tree.element:
            tree.element = _element(tree.root, CHROME if site == top_site else OTHER_SITE, frames)
        drop_down = (self, [Option(*option) for option in answer["options"]]) if answer["options"] is not None else None
        return Reading(
            tree.element,
            answer["loading"] or any(reading.loading for reading in readings),
            drop_down or next((reading.drop_down for reading in readings if reading.drop_down), None),
        )

    async def _read_frame(self, key: str, place: Json, top_site: str) -> Reading:
        """Read a frame. One that hangs, or is being replaced, counts as loading and does not fail its page."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(FRAME_PATIENCE_S):
                return await (await self._frame(key)).read(place, top_site)
        self._frames.pop(key, None)
        return Reading(replace(progress(Bounds(*place["bounds"])), in_web_page=True))

    async def _frame(self, key: str) -> "Document":
        if key not in self._frames:
            element = await self._on_script("frame", key, by_value=False)
            node = await self._session.send("DOM.describeNode", {"objectId": element["objectId"]})
            frame_id = node["node"].get("frameId", "")
            self._frames[key] = Document(self._page, await self._session_of(frame_id), frame_id)
        return self._frames[key]

    async def _session_of(self, frame_id: str) -> CDPSession:
        """The session that reaches a frame. Another site's runs in a process of its own."""
        with suppress(Error):
            await self._session.send("Page.createIsolatedWorld", {"frameId": frame_id, "worldName": "handrail"})
            return self._session
        for frame in self._page.frames[1:]:
            with suppress(Error):
                session = await self._page.context.new_cdp_session(frame)
                if (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"] == frame_id:
                    return await attach(self._page, session)
                await session.detach()
        raise Error("The frame has gone.")

    def forget(self) -> None:
        """The frame shows another document now."""
        self._script, self._frames = None, {}

    async def _call(self, function: str, *arguments: object) -> Any:
        return (await self._on_script(function, *arguments)).get("value")

    async def _on_script(self, function: str, *arguments: object, by_value: bool = True) -> Json:
        if not self._script:
            world = {"frameId": self._frame_id, "worldName": "handrail"}
            context = (await self._session.send("Page.createIsolatedWorld", world))["executionContextId"]
            script = await self._run("Runtime.evaluate", expression=IN_OUR_WORLD, contextId=context)
            self._script = script["objectId"]
        try:
            return await self._run(
                "Runtime.callFunctionOn",
                objectId=self._script,
                functionDeclaration=f"function (given) {{ return this.{function}(...JSON.parse(given)); }}",
                arguments=[{"value": json.dumps(arguments)}],
                returnByValue=by_value,
                awaitPromise=True,
            )
        except Error:
            self.forget()
            raise

    async def _run(self, method: str, **parameters: object) -> Json:
        reply = await self._session.send(method, parameters)
        if "exceptionDetails" in reply:
            raise Error(reply["result"].get("description", "The script failed."))
        result: Json = reply["result"]
        return result


def _element(node: Json, package: str, frames: dict[str, Element]) -> Element:
    """The script gives an element's fields by their names."""
    if "frame" in node:
        return frames[node["frame"]]
    fields: Json = {name: _READERS[name](value) if name in _READERS else value for name, value in node.items()}
    fields["children"] = tuple(_element(child, package, frames) for child in node.get("children", ()))
    return _IN_A_PAGE.but(**fields, package=package)


_IN_A_PAGE = Element("text", Bounds(0, 0, 0, 0), in_web_page=True)
_READERS: dict[str, Callable[[Any], object]] = {
    "bounds": Bounds._make,
    "whole": Bounds._make,
    "extent": Bounds._make,
    "cell": lambda place: Cell(*place),
    **dict.fromkeys(("names", "ids", "scrolls", "more"), tuple),
}
