"""A stand-in for the Mobilerun Portal app, in front of a simulated phone.

It follows the app's source at version 0.7.27, quirks included.
"""

import asyncio
import base64
import contextlib
import io
import json
import re
import threading
import time
from xml.etree import ElementTree

from PIL import Image
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from devices.agent.drivers.base import NotDone
from devices.agent.drivers.portal import Goodbye, Line
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.drivers.simulated.page import HEIGHT, WIDTH
from devices.agent.drivers.simulated.tree import dump

VERSION = "0.7.27"
GIVES_UP_AFTER_S, HEALTHY_AFTER_S = 25, 15
IME_ENTER, SET_TEXT = 0x01020054, 0x200000
WITHOUT_ACCESSIBILITY = ("version", "global", "screen/keepAwake/set", "screen/keepAwake/status")
GLOBAL_ACTIONS = {1: "back", 2: "home", 3: "recents", 4: "notifications"}


class Failure(Exception):
    """Becomes an error reply."""


def ends_dialling(reason):
    if status := re.search(r"(?:^|status code received: )(\d{3})\b", reason):
        return status[1] in ("400", "401", "402", "403", "431")
    return bool(re.search("(?i)unauthorized|forbidden|bad request", reason))


class PortalApp:
    """`faults[method]` lists what happens once the next calls have taken effect.

    A fault is an error's text, a result to give instead as {"result": …}, or "lost", which cuts the socket.
    """

    def __init__(self, phone=None, app_id="8c1f"):
        self.phone = phone or SimulatedPhone(pace_s=0)
        self.app_id = app_id
        self.has_accessibility = self.has_window = self.is_interactive = True
        self.own_keyboard = self.keyboard_is_open = self.is_locked = self.keeps_awake = self.is_turned = False
        self.secure_window = None  # or "refused", or "black" as before Android 14
        self.opens_links = self.tells_its_zone = self.fields_have_enter = True
        self.has_swipe_lock = False
        self.slow_reads = 0  # so many trees take over 2 s, and are answered with the last good one
        self.windows_on_top = []  # their views, the top-most first
        self.gives_up_after_s = GIVES_UP_AFTER_S
        self._last_good_state = None
        self.faults = {}
        self.calls, self.logcat, self.links, self.closes = [], [], [], []
        self.has_network = True
        self.has_given_up = False
        self.socket = None

    def count(self, method):
        return sum(called == method for called, _ in self.calls)

    # The reverse connection

    async def dial(self, url, token, headers=None, **options):
        """Until a close reason tells it to stop, or it has failed for too long with a network. It sends no hello."""
        self._loop = asyncio.get_running_loop()
        ours = {"X-Device-ID": self.app_id, "X-Device-Name": "Google Pixel 8", "X-Device-Country": "US"}
        headers = ours | ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        self.has_given_up, failing_since = False, time.monotonic()
        while time.monotonic() - failing_since < self.gives_up_after_s:
            began = time.monotonic()
            if self.has_network:
                self.closes.append(await self._converse(url, headers, options))
                if ends_dialling(self.closes[-1]):
                    break
            if not self.has_network or time.monotonic() - began > min(HEALTHY_AFTER_S, self.gives_up_after_s):
                failing_since = time.monotonic()
            await asyncio.sleep(0.1)
        self.has_given_up = True

    async def _converse(self, url, headers, options):
        try:
            async with connect(url, additional_headers=headers, proxy=None, compression=None, **options) as socket:
                self.socket = socket
                event = {"type": "APP_ENTERED", "timestamp": 1, "payload": {"package": self.phone.front.package}}
                await socket.send(json.dumps({"method": "events/device", "params": event}))
                await socket.send(json.dumps({"id": 1, "method": "sms/report", "params": {}}))
                while (reply := await self.reply_to(await socket.recv())) is not None:
                    await socket.send(reply)
                socket.transport.abort()
                return ""
        except InvalidStatus as refusal:  # in the words of its WebSocket library
            status, phrase = refusal.response.status_code, refusal.response.reason_phrase
            return f"Invalid status code received: {status} Status line: HTTP/1.1 {status} {phrase}"
        except ConnectionClosed as closed:
            return closed.rcvd.reason if closed.rcvd else ""
        except (OSError, WebSocketException):
            return ""
        finally:
            self.socket = None

    @contextlib.contextmanager
    def dialling(self, server_url, token, **options):
        """In a thread of its own."""
        started, stop = threading.Event(), asyncio.Event()

        async def run():
            dialling = asyncio.create_task(self.dial(f"ws{server_url[4:]}/v1/portal", token, **options))
            await asyncio.sleep(0)
            started.set()
            await stop.wait()
            dialling.cancel()

        thread = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
        thread.start()
        started.wait()
        try:
            yield self
        finally:
            self._loop.call_soon_threadsafe(stop.set)
            thread.join(30)

    def send(self, frame):
        with contextlib.suppress(ConnectionClosed):
            asyncio.run_coroutine_threadsafe(self.socket.send(frame), self._loop).result(30)

    # Calls

    async def reply_to(self, text):
        """None if the reply is lost."""
        request = json.loads(text)
        method, params = request["method"], request.get("params", {})
        self.logcat += [text[:200], json.dumps(params, separators=(",", ":"))[:100]]
        self.calls.append((method, params))
        try:
            if not (self.has_accessibility or method in WITHOUT_ACCESSIBILITY):
                raise Failure("Accessibility Service not ready. Only some calls are available.")
            outcome = {"result": await self._dispatch(method, params)}
        except Failure as failure:
            outcome = str(failure)
        if self.faults.get(method):
            outcome = self.faults[method].pop(0)
        if outcome == "lost":
            return None
        reply = {"status": "error", "error": outcome} if isinstance(outcome, str) else {"status": "success"} | outcome
        return json.dumps({"id": request["id"]} | reply)

    async def _dispatch(self, method, params):
        def numbers(*names):
            return [params.get(name, 0) for name in names]

        match method:
            case "state":
                return self._timed_state()
            case "version":
                return VERSION
            case "time":
                return int(time.time() * 1000)
            case "timezone/get" if self.tells_its_zone:
                return {"timezone": "Asia/Kolkata"}
            case "screenshot":
                return await self._screenshot()
            case "packages":
                apps = self.phone.apps.values()
                return [{"packageName": app.package, "label": app.name, "versionName": None} for app in apps]
            case "screen/keepAwake/set" | "screen/keepAwake/status":
                self.keeps_awake = params.get("enabled", self.keeps_awake)
                self.is_interactive |= self.keeps_awake
                self.has_swipe_lock &= not self.keeps_awake
                locks = {"deviceLocked": self.is_locked, "keyguardLocked": self.is_locked or self.has_swipe_lock}
                return {"enabled": self.keeps_awake, "interactive": self.is_interactive} | locks
            case "tap":
                await self.phone.tap(*numbers("x", "y"))
                return "Tap performed at ({}, {})".format(*numbers("x", "y"))
            case "swipe":
                await self.phone.swipe(*numbers("startX", "startY", "endX", "endY"))
                return "Swipe performed"
            case "global":
                try:
                    await self.phone.press(GLOBAL_ACTIONS[params["action"]])
                except (KeyError, NotDone):
                    raise Failure(f"Failed to perform global action {params.get('action', 0)}") from None
                return f"Global action {params['action']} performed"
            case "keyboard/input":
                return self._type(base64.b64decode(params.get("base64_text", "")).decode(), params.get("clear", True))
            case "keyboard/key":
                return await self._key(params.get("key_code", 0))
            case "app" if params["package"] in self.phone.apps:
                self.phone.launch(params["package"])
                return f"Started app {params['package']}"
            case "app":
                raise Failure(f"Could not create intent for {params['package']}")
            case "app/deep-link" if self.opens_links:
                self.links.append(params["deepLink"])
                return "Deep link opened"
        raise Failure(f"Unknown method: {method}")

    def _timed_state(self):
        if not self.slow_reads:
            self._last_good_state = self._state()
            return self._last_good_state
        self.slow_reads -= 1
        if self._last_good_state is None:
            raise Failure("accessibility read unavailable and no cached snapshot exists")
        return self._last_good_state | {"degraded": True, "degradedReason": "a11y_timeout", "snapshotAgeMs": 2000}

    def _state(self):
        if not self.has_window:
            raise Failure("No active window or root filtered out")
        active_window = ElementTree.fromstring(dump(self.phone.page, "12:00"))[0]
        width, height = (HEIGHT, WIDTH) if self.is_turned else (WIDTH, HEIGHT)
        tree = view_of(active_window, self.fields_have_enter)
        tree["children"] += [view | {"windowId": 100 + number} for number, view in enumerate(self.windows_on_top)]
        return {
            "a11y_tree": tree,
            "phone_state": {
                "packageName": self.phone.front.package,
                "keyboardVisible": self.keyboard_is_open,
                "focusedElement": {"resourceId": ""},  # a key whose value is null is left out
            },
            "device_context": {
                "screen_bounds": {"width": WIDTH, "height": HEIGHT},  # as they were when the service started
                "display_metrics": {"widthPixels": width, "heightPixels": height - 48},
            },
        }

    async def _screenshot(self):
        if self.secure_window == "refused":
            raise Failure("Screenshot failed: Secure window cannot be captured")
        image, _ = await self.phone.screenshot((WIDTH, HEIGHT))
        if self.secure_window:
            image = Image.new("RGB", image.size)
        return png(image.rotate(90, expand=True) if self.is_turned else image)

    def _type(self, text, clear):
        app = self.phone.front
        first_field = next((widget.id for widget in self.phone.page.widgets if widget.style == "field"), None)
        field = app.focus or (None if self.own_keyboard else first_field)
        if field:
            held = app.values.get(field, "")
            is_password = any(widget.id == field and widget.password for widget in self.phone.page.widgets)
            shown = "•" * len(held) if is_password and not self.own_keyboard else held
            app.values[field] = text if clear else shown + text
        if self.own_keyboard:
            self.logcat.append(f"Text input successful: {text}")
            return f"input done via IME (clear={json.dumps(clear)})"
        if not field:
            raise Failure("input failed (IME not active and Accessibility fallback failed)")
        return f"input done via Accessibility (clear={json.dumps(clear)})"

    async def _key(self, code):
        if code == 66 and self.phone.front.focus and (self.fields_have_enter or self.own_keyboard):
            await self.phone.press("enter")
            return "Enter sent via IME" if self.own_keyboard else "Enter performed via Accessibility"
        if code == 66:
            with contextlib.suppress(Failure):
                self._type("\n", clear=False)
                return "Newline inserted via Accessibility"
            return "Enter handled (no focused element)"
        if self.own_keyboard:
            return f"Key event sent via IME - code: {code}"
        raise Failure(f"Unsupported key code: {code} (no unicode mapping and IME not available)")


def png(image):
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()


def view_of(node, fields_have_enter=True):
    """A node of a uiautomator dump, as the app would tell of the same view."""
    edges = map(int, re.findall(r"-?\d+", node.get("bounds")))
    flags = ("clickable", "long-clickable", "checkable", "checked", "focused", "scrollable", "password", "selected")
    is_field = node.get("class").endswith("EditText")
    actions = [SET_TEXT] if is_field else []
    if is_field and fields_have_enter and node.get("focused") == "true":
        actions.append(IME_ENTER)
    return {
        "resourceId": node.get("resource-id", ""),
        "className": node.get("class"),
        "packageName": node.get("package", ""),
        "text": node.get("text", ""),
        "contentDescription": node.get("content-desc", ""),
        "hint": node.get("hint", ""),
        "boundsInScreen": dict(zip(("left", "top", "right", "bottom"), edges, strict=True)),
        **{"is" + flag.title().replace("-", ""): node.get(flag) == "true" for flag in flags},
        "isEnabled": node.get("enabled") != "false",
        "isVisibleToUser": True,
        "isEditable": is_field,
        "isHeading": node.get("heading") == "true",
        "windowId": 7,
        "actionList": [{"id": action, "label": "", "name": f"UNKNOWN_{action}"} for action in actions],
        "isShowingHintText": bool(node.get("hint")) and node.get("text") == node.get("hint"),
        "children": [view_of(child, fields_have_enter) for child in node],
    }


def wired_line(app, is_private=True):
    """A line to the app with no network between them."""

    async def send(text):
        reply = await app.reply_to(text)
        return line.end(Goodbye.GONE) if reply is None else await line.receive(reply)

    line = Line(send, is_private=is_private)
    return line


def view(kind, box, *children, actions=(), **more):
    """One view of a tree that a test writes out."""
    bounds = dict(zip(("left", "top", "right", "bottom"), box, strict=True))
    told = {"className": kind, "packageName": "shop", "boundsInScreen": bounds, "children": list(children)}
    return told | {"actionList": [{"id": action} for action in actions]} | more


def state_of(*views, keyboard=False):
    return {
        "a11y_tree": view("FrameLayout", (0, 0, 500, 1000), *views),
        "phone_state": {"packageName": "shop", "keyboardVisible": keyboard},
        "device_context": {"screen_bounds": {"width": 500, "height": 1000}},
    }
