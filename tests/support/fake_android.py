"""As much of Android as the adb driver meets: a shell, file pushes, and uiautomator2's helper."""

import base64
import hashlib
import io
import json
import re
import shlex
import struct
from xml.sax.saxutils import quoteattr

from PIL import Image

HOME, NOTES = "com.android.launcher3", "com.example.notes"
SETTINGS, KEYBOARD = "com.android.settings", "org.example.keys"
PROPERTIES = {"ro.product.model": "Pixel 8", "ro.product.locale": "he-IL", "persist.sys.timezone": "Asia/Jerusalem"}
EMPTY_TREE = '<?xml version="1.0"?><hierarchy rotation="0" />'


def widget(kind, text, top, **attributes):
    bounds = f"[20,{top}][340,{top + 60}]"
    return {
        "class": f"android.widget.{kind}",
        "text": text,
        "bounds": bounds,
        "clickable": "true",
    } | attributes


class FakeAndroid:
    """`faults[method]` lists what goes wrong with the next calls: see `_answer`."""

    def __init__(self):
        self.size = (360, 800)
        self.package = NOTES
        self.field = widget("EditText", "old words", 100, focused="true")
        self.widgets = [self.field, widget("Button", "Next", 200)]
        self.on_tap = lambda widget: None
        self.awake = True
        self.lock = None  # or "swipe", or "pin"
        self.secure_window = None  # or "focused", or "behind"
        self.helper_is_taken = False
        self.settings = {"stay_on_while_plugged_in": "2"}
        self.faults = {}
        self.commands = []
        self.calls = []
        self.tapped = []
        self.files = {}
        self.properties = dict(PROPERTIES)
        self.log = []
        self.log_can_be_silenced = True
        self.refuses_touches = False
        self.hex_flags = False
        self.helper_ports = []  # of each start
        self.carried = {}  # see FakeAdbd
        self._helper = None

    @property
    def helper_runs(self):
        return self._helper is not None and not self._helper.closed.is_set()

    def kill_helper(self):
        self._helper.end()

    def service(self, name):
        kind, _, rest = name.partition(":")
        if kind == "shell":
            return lambda stream: self._shell(rest, stream)
        if kind == "sync":
            return self._sync
        return self._http if self.helper_runs and name == f"tcp:{self.helper_ports[-1]}" else None

    def _shell(self, command, stream):
        self.commands.append(command)
        if command.startswith("setprop"):
            stream.write("\n".join(self._output(each.split()) for each in command.split("; ")).encode())
        elif "app_process" not in command:
            stream.write(self._output(shlex.split(command)).encode() + b"\n")
        elif self.helper_is_taken:
            stream.write(b"java.lang.IllegalStateException: UiAutomationService already registered!")
        else:
            self.helper_ports.append(int(command.split()[-1]))
            self._helper = stream
            stream.closed.wait()

    def _output(self, words):
        match words:
            case ["sh", "-c", script]:
                return "\n".join(self._output(shlex.split(each)) for each in script.split("; "))
            case ["echo", text]:
                return text
            case ["getprop", name]:
                return self.properties.get(name, "")
            case ["setprop", name, value] if self.log_can_be_silenced:
                self.properties[name] = value
            case ["logcat", *_]:
                return "\n".join(self.log)
            case ["am", "start", *_, "-a", "android.settings.SETTINGS"]:
                self.package, self.field = SETTINGS, widget("EditText", "", 100)
                self.widgets = [self.field, widget("Button", "Private network name", 200)]
                self.on_tap = lambda tapped: tapped.update(focused="true")
            case ["date", "+%Y-%m-%dT%H:%M:%S%z"]:
                return "2026-03-05T09:30:00+0200"
            case ["toybox", "md5sum", path]:
                return hashlib.md5(self.files.get(path, b"")).hexdigest()
            case ["dumpsys", *subject]:
                return self._dumpsys(subject[-1])
            case ["input", "keyevent", "KEYCODE_WAKEUP"]:
                self.awake = True
            case ["wm", "dismiss-keyguard"] if self.lock == "swipe":
                self.lock = None
            case ["settings", "get", "global", name]:
                return self.settings.get(name, "null")
            case ["settings", "put", "global", name, value]:
                self.settings[name] = value
            case ["settings", "delete", "global", name]:
                del self.settings[name]
            case ["cmd", "package", "query-activities", *_]:
                activities = [f"{NOTES}/.Main$Alias", f"{NOTES}/.Second", f"{HOME}/.Launcher"]
                return "".join(f"  Activity #0:\n    priority=0 isDefault=false\n    {a}\n" for a in activities)
            case ["cmd", "package", "resolve-activity", *_]:
                return f"priority=0 isDefault=true\n{HOME}/.Launcher"
            case ["am", "start", *_, "-d", link]:
                refusal = "" if link.startswith("https:") else "\nError: Activity not started, unable to resolve Intent"
                return f"Starting: Intent {{ dat={link} }}{refusal}"
            case ["am", "start", *_, component]:
                self.package = component.partition("/")[0]
                return f"Starting: Intent {{ cmp={component} }}"
        return ""

    def _dumpsys(self, subject):
        def window(number, package, secure, title=None):
            flags = (
                f"{0x81810100 | 0x2000 * secure:x}"
                if self.hex_flags
                else f"LAYOUT_IN_SCREEN {'SECURE ' * secure}SPLIT_TOUCH"
            )
            return (
                f"  Window #{number} Window{{a{number} u0 {title or package + '/.Main'}}}:\n"
                f"    mOwnerUid=10131 package={package} appop=NONE\n"
                f"    mAttrs={{(0,0)(fillxfill) ty=BASE_APPLICATION\n"
                f"      fl={flags}\n      pfl=2000}}\n"
                f"    isOnScreen=true\n"
            )

        return {
            "policy": (
                f"    KeyguardServiceDelegate\n      showing={json.dumps(bool(self.lock))}\n"
                f"      showingAndNotOccluded=true\n      secure={json.dumps(self.lock == 'pin')}\n"
                f"      interactiveState=INTERACTIVE_STATE_{'AWAKE' if self.awake else 'SLEEP'}\n"
            ),
            "displays": (
                "  Display: mDisplayId=0 rootTasks=2\n"
                f"    init=360x800 160dpi cur={self.size[0]}x{self.size[1]} app=360x752\n"
                f"  mCurrentFocus=Window{{a1 u0 {self.package}/.Main}}\n"
            ),
            "windows": (
                window(0, "com.android.systemui", False)
                + window(1, self.package, self.secure_window == "focused")
                + window(2, NOTES, self.secure_window == "behind")
                + window(3, KEYBOARD, False, "InputMethod")
            ),
            "battery": "Current Battery Service state:\n  USB powered: true\n  level: 73\n  scale: 100",
            "connectivity": (
                "Active default network: 101\n"
                "  NetworkAgentInfo{network{100} nc{[ Transports: CELLULAR Capabilities: IMS]}}\n"
                "  NetworkAgentInfo{network{101} nc{[ Transports: WIFI Capabilities: INTERNET]}}\n"
            ),
        }[subject]

    def _sync(self, stream):
        def header():
            return struct.unpack("<4sI", stream.read(8))

        request, length = header()
        path = stream.read(length).decode().partition(",")[0]
        if request == b"STAT":
            known = (0o100644, len(self.files[path]), 1) if path in self.files else (0, 0, 0)
            stream.write(struct.pack("<4s3I", b"STAT", *known))
            return
        content = bytearray()
        while (chunk := header())[0] == b"DATA":
            content += stream.read(chunk[1])
        self.files[path] = bytes(content)
        stream.write(b"OKAY" + bytes(4))

    def _http(self, stream):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += stream.read(1)
        status, body = 200, "pong"
        if head.startswith(b"POST"):
            call = json.loads(stream.read(int(re.search(rb"Content-Length: (\d+)", head)[1])))
            status, body = self._answer(call["method"], call["params"], stream)
        stream.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    def _answer(self, method, params, stream):
        """The call takes effect first. Then a fault may hang, cut or replace the reply."""
        self.calls.append((method, params))
        if self.properties.get("log.tag.UIAutomatorStub") != "S":
            self.log.append(f"UIAutomatorStub: {method} {params}")
        if method == "setText" and self.properties.get("log.tag.UiObject2") != "S":
            self.log.append(f"UiObject2: Setting text to {params[1]}")
        reply = self._perform(method, params)
        fault = self.faults[method].pop(0) if self.faults.get(method) else reply
        if callable(fault):
            fault()
            raise EOFError
        if fault == "hang":
            stream.closed.wait()
        return (500, "Internal error") if fault == 500 else (200, json.dumps(fault))

    def _perform(self, method, params):
        match method, params:
            case "click" | "swipe", _ if self.refuses_touches:
                data = "Injecting to another application requires INJECT_EVENTS permission"
                return {"error": {"message": "java.lang.SecurityException", "data": data}}
            case "swipe", _ if self.package == SETTINGS:
                self.widgets = [self.field, widget("Button", "Battery", 200)]
            case "objInfoOfAllInstances", _:
                return {"result": [{"text": w["text"]} for w in self.widgets if w["class"].endswith("EditText")]}
            case "dumpWindowHierarchy", _:
                return {"result": self._tree()}
            case "takeScreenshot", _:
                picture = io.BytesIO()
                Image.new("RGB", self.size, "black" if self.secure_window else "white").save(picture, "JPEG")
                return {
                    "result": None if self.secure_window == "behind" else base64.b64encode(picture.getvalue()).decode()
                }
            case "click", [x, y, *_]:
                for each in self.widgets:
                    left, top, right, bottom = map(int, re.findall(r"\d+", each["bounds"]))
                    if left <= x < right and top <= y < bottom:
                        self._tap(each)
            case "setText", [selector, text]:
                classes = selector.get("classNameMatches", ".*")
                found = [w for w in self.widgets if w.get("focused") == "true" and re.fullmatch(classes, w["class"])]
                if not found:
                    return {"error": {"message": "androidx.test.uiautomator.UiObjectNotFoundException"}}
                self._tap(found[0])  # as the real helper does
                found[0]["text"] = text
            case "getText", _:
                return {"result": self.field["text"]}
            case "pressKey", ["home"]:
                self.package = HOME
        return {"result": True}

    def _tap(self, widget):
        self.tapped.append(widget["text"])
        self.on_tap(widget)

    def _tree(self):
        def node(attributes):
            complete = {"package": self.package, "enabled": "true"} | attributes
            written = " ".join(f"{name}={quoteattr(value)}" for name, value in complete.items())
            return "<node " + re.sub("[\U00010000-\U0010ffff]", "..", written)

        root = node({"class": "android.widget.FrameLayout", "bounds": "[0,0][{},{}]".format(*self.size)})
        children = "".join(node(each) + "/>" for each in self.widgets)
        return f'<?xml version="1.0"?><hierarchy rotation="0">{root}>{children}</node></hierarchy>'
