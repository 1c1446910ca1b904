"""A real Android phone, through adb and uiautomator2. Needs the `agent` extra."""

from devices.agent.drivers.adb.cable import attached_phones, choose_phone
from devices.agent.drivers.adb.driver import AdbDriver

__all__ = ["AdbDriver", "attached_phones", "choose_phone"]
