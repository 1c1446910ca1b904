"""Reads what Android's `dumpsys` prints, as of Android 9 and later."""

import re
from dataclasses import dataclass

FLAG_SECURE = 0x2000

# One round trip to the phone for all three.
_DIVIDER = "-----handrail-----"
DISPLAY_SCRIPT = f"; echo {_DIVIDER}; ".join(f"dumpsys window {part}" for part in ("policy", "displays", "windows"))


@dataclass(frozen=True)
class Display:
    size: tuple[int, int]  # of the built-in one, as it is rotated now
    awake: bool
    locked: bool  # the lock screen shows
    lock_is_secure: bool  # it takes a PIN, pattern or password, not just a swipe
    package: str  # of the window that has the focus
    keyboard: str  # its package
    focused_is_secure: bool
    any_is_secure: bool  # of the windows on screen, such as the one behind a dialog

    @property
    def needs_waking(self) -> bool:
        """Whether the screen sleeps, or shows a lock screen that a swipe removes."""
        return not self.awake or (self.locked and not self.lock_is_secure)


def display(output: str) -> Display | None:
    """Read what `DISPLAY_SCRIPT` prints. None if it tells no size."""
    policy, _, rest = output.partition(_DIVIDER)
    displays, _, listing = rest.partition(_DIVIDER)
    size = re.search(r"mDisplayId=0\b.*?\bcur=(\d+)x(\d+)", displays, re.DOTALL)
    if size is None:
        return None
    keyguard = policy.partition("KeyguardServiceDelegate")[2]
    # Android 10 moved the focus from one dump to the other.
    built_in = displays[displays.find("mDisplayId=0") :].split("Display: mDisplayId=", 1)[0]
    focus = find(r"mCurrentFocus=Window\{(\w+) ", built_in + listing)
    parts = re.split(r"(?m)^ *Window #\d+ Window\{(\w+) ", listing)
    windows = dict(zip(parts[1::2], parts[2::2], strict=True))
    secure = {key for key, window in windows.items() if _is_secure(window)}
    keyboard = next((window for window in windows.values() if re.match(r"\w+ InputMethod\}", window)), "")
    return Display(
        size=(int(size[1]), int(size[2])),
        awake="SLEEP" not in find(r"interactiveState=(\w+)", keyguard),
        locked=find(r"\bshowing=(\w+)", keyguard) == "true",
        lock_is_secure=find(r"\bsecure=(\w+)", keyguard) == "true",
        package=_package(windows.get(focus, "")),
        keyboard=_package(keyboard),
        focused_is_secure=focus in secure,
        any_is_secure=any("isOnScreen=true" in windows[key] for key in secure),
    )


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""


def _package(window: str) -> str:
    return find(r"\bpackage=([\w.]+)", window)


def _is_secure(window: str) -> bool:
    """Whether a window forbids screenshots. Most phones print flags by name, and Samsung's as one number."""
    if number := find(r"\bfl=(?:0x|#)?([0-9a-f]+)\b", window):
        return bool(int(number, 16) & FLAG_SECURE)
    return "SECURE" in find(r"\bfl=([A-Z_ ]*)", window).split()


def network(connectivity: str) -> str:
    active = find(r"Active default network: (\d+)", connectivity)
    if not active:
        return "none"
    return find(rf"network\{{{active}\}}.*?Transports: ([A-Z]+)", connectivity).lower() or "unknown"
