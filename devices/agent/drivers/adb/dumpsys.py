"""Reads what Android's `dumpsys` prints, as of Android 9 and later."""

import re
from dataclasses import dataclass
from typing import NamedTuple

FLAG_SECURE = 0x2000

# One round trip to the phone for all three.
_DIVIDER = "-----handrail-----"
DISPLAY_SCRIPT = f"; echo {_DIVIDER}; ".join(f"dumpsys window {part}" for part in ("policy", "displays", "windows"))


@dataclass(frozen=True)
class Keyguard:
    awake: bool
    showing: bool
    secure: bool  # it takes a PIN, pattern or password, not just a swipe

    @property
    def is_in_the_way(self) -> bool:
        """Whether the screen sleeps, or shows a lock screen that a swipe removes."""
        return not self.awake or (self.showing and not self.secure)


@dataclass(frozen=True)
class Windows:
    package: str
    keyboard: str  # its package
    focused_is_secure: bool
    any_is_secure: bool  # of those on screen, such as the one behind a dialog


class Display(NamedTuple):
    keyguard: Keyguard
    size: tuple[int, int]
    windows: Windows


def display(output: str) -> Display | None:
    """Read what `DISPLAY_SCRIPT` prints. None if it tells no size."""
    policy, _, rest = output.partition(_DIVIDER)
    displays, _, listing = rest.partition(_DIVIDER)
    size = screen_size(displays)
    return Display(keyguard(policy), size, windows(displays, listing)) if size else None


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""


def keyguard(policy: str) -> Keyguard:
    section = policy.partition("KeyguardServiceDelegate")[2]
    return Keyguard(
        awake="SLEEP" not in find(r"interactiveState=(\w+)", section),
        showing=find(r"\bshowing=(\w+)", section) == "true",
        secure=find(r"\bsecure=(\w+)", section) == "true",
    )


def screen_size(displays: str) -> tuple[int, int] | None:
    """Of the built-in display, as it is rotated now."""
    match = re.search(r"mDisplayId=0\b.*?\bcur=(\d+)x(\d+)", displays, re.DOTALL)
    return (int(match[1]), int(match[2])) if match else None


def windows(displays: str, listing: str) -> Windows:
    # Android 10 moved the focus from one dump to the other.
    built_in = displays[max(displays.find("mDisplayId=0"), 0) :].split("Display: mDisplayId=", 1)[0]
    focus = find(r"mCurrentFocus=Window\{(\w+) ", built_in + listing)
    parts = re.split(r"(?m)^ *Window #\d+ Window\{(\w+) ", listing)
    blocks = dict(zip(parts[1::2], parts[2::2], strict=True))
    secure = {key for key, block in blocks.items() if _is_secure(block)}
    keyboard = next((block for block in blocks.values() if re.match(r"\w+ InputMethod\}", block)), "")
    return Windows(
        package=_package(blocks.get(focus, "")),
        keyboard=_package(keyboard),
        focused_is_secure=focus in secure,
        any_is_secure=any("isOnScreen=true" in blocks[key] for key in secure),
    )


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
