"""A phone made of a phone-sized Chromium. It needs the `browser` extra."""

from devices.agent.drivers.browser.chromium import BrowserOptions
from devices.agent.drivers.browser.phone import BrowserPhone

__all__ = ["BrowserOptions", "BrowserPhone"]
