"""Describes a phone for a bug report. Only listed fields go in, so no word of a screen can."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element

from pydantic import JsonValue

from devices.agent.drivers.adb.driver import AdbDriver
from devices.agent.drivers.base import DriverError
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import MAX_DEPTH, windows_in

PROPERTIES = (
    "ro.product.manufacturer", "ro.product.model", "ro.build.version.release", "ro.build.version.sdk",
    "ro.build.display.id", "ro.build.version.oneui", "ro.miui.ui.version.name", "persist.sys.locale",
)  # fmt: skip
# A window's title is left out, since an app may put anything in it.
_DUMPSYS_FIELD = re.compile(
    r"Window #\d+ Window\{\w+|mCurrentFocus=(?:Window\{)?\w+|KeyguardServiceDelegate|\bfl=(?:[A-Z_ ]+\b|[#\w]+)"
    r"|\b(?:package|ty|isOnScreen|isVisible|mDisplayId|init|cur|showing|secure|occluded|interactiveState)=[\w.]+"
)
_FLAGS = ("clickable", "checkable", "scrollable", "focused", "password")
_WORDS = ("text", "content-desc", "hint")


async def describe(driver: AdbDriver) -> dict[str, JsonValue]:
    report: dict[str, JsonValue] = {}
    with suppress(DriverError, UnreadableTree):  # what was gathered until then still helps
        report["properties"] = {name: await driver.shell("getprop", name) for name in PROPERTIES}
        for subject in ("policy", "displays", "windows"):
            lines = (await driver.shell("dumpsys", "window", subject)).splitlines()
            report[f"dumpsys window {subject}"] = [kept for line in lines if (kept := _excerpt(line))]
        xml = await driver.raw_tree()
        report["tree"] = [line for window in windows_in(xml) for line in _shape(window)] if xml else []
    return report


def _excerpt(line: str) -> str:
    return " ".join(_DUMPSYS_FIELD.findall(re.sub(r"(Window\{\w+) .*\}", r"\1", line)))


def _shape(node: Element, depth: int = 0) -> list[str]:
    resource = node.get("resource-id", "")
    facts = [
        node.get("class", ""),
        node.get("package", "") if depth == 0 else "",
        resource if ":id/" in resource else "",  # a web page's ids are its own words
        node.get("bounds", ""),
        *(flag for flag in _FLAGS if node.get(flag) == "true"),
        *(f"has-{words}" for words in _WORDS if node.get(words)),
    ]
    below = [line for child in node if depth < MAX_DEPTH for line in _shape(child, depth + 1)]
    return [" " * depth + " ".join(filter(None, facts)), *below]
