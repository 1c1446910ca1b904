"""Finds the user's Chrome or Chromium, and runs it on a profile that lasts."""

import json
import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from playwright.async_api import BrowserContext, Error, async_playwright

from devices.agent.drivers.base import Unreachable
from devices.agent.drivers.browser.addresses import AddressRule, proxy, refuse_handrails_pages
from devices.agent.drivers.browser.native import DENSITY, page_area
from devices.host import how_to_install

BROWSER_VARIABLE = "HANDRAIL_BROWSER"
PROGRAMS = [
    "chromium-headless-shell",  # the quickest
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
]
DRAWN_AT = 0.5  # of the display's resolution: a planner's picture has no more, and drawing is most of its cost
FLAGS = [
    # These two would go round the proxy.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # as a full Chrome spells it
    "--site-per-process",
    f"--force-device-scale-factor={DENSITY * DRAWN_AT}",
    "--disable-gpu",
    "--disable-smooth-scrolling",
]
SESSION_COOKIES = "session-cookies.json"


@dataclass(frozen=True)
class BrowserOptions:
    profile: Path
    allowed_sites: tuple[str, ...] = ()  # private ones, each as HOST[:PORT]
    own_urls: tuple[str, ...] = ()  # Handrail's
    locale: str = "en-US"
    display: tuple[int, int] = (1080, 2400)
    public_sites: bool = True

    def __post_init__(self) -> None:
        self.rule()  # raises ValueError for a site that is written wrongly

    def rule(self) -> AddressRule:
        return AddressRule(self.allowed_sites, self.own_urls, self.public_sites)


def find_chromium() -> str:
    if named := os.environ.get(BROWSER_VARIABLE):
        if path := shutil.which(named):
            return path
        raise Unreachable(f"{BROWSER_VARIABLE} names {named}, which is not a program.")
    for program in PROGRAMS:
        if path := shutil.which(os.path.expandvars(program)):
            return path
    raise Unreachable(
        f"The browser phone needs Chrome or Chromium. {how_to_install('chromium')} "
        f"If you have one, name its program in {BROWSER_VARIABLE}."
    )


@asynccontextmanager
async def open_chromium(options: BrowserOptions) -> AsyncIterator[BrowserContext]:
    """Raises `Unreachable` if it cannot be started."""
    program, page = find_chromium(), page_area(options.display)
    async with AsyncExitStack() as stack:
        try:
            options.profile.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(options.profile / "in-use.lock", blocking=False, thread_local=False))
            playwright = await stack.enter_async_context(async_playwright())
            context = await playwright.chromium.launch_persistent_context(
                options.profile / "chromium",
                executable_path=program,
                args=FLAGS,
                proxy={"server": await stack.enter_async_context(proxy(options.rule())), "bypass": "<-loopback>"},
                chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,  # it refuses to sandbox root
                handle_sigint=False,
                handle_sigterm=False,
                user_agent=playwright.devices["Pixel 7"]["user_agent"],
                viewport={"width": page.width // DENSITY, "height": page.height // DENSITY},
                device_scale_factor=DENSITY * DRAWN_AT,
                is_mobile=True,
                has_touch=True,
                locale=options.locale,
                reduced_motion="reduce",
                accept_downloads=False,
            )
            stack.push_async_callback(_close, context, options.profile)
            assert context.browser
            await refuse_handrails_pages(context.browser)
            if (kept := options.profile / SESSION_COOKIES).exists():
                await context.add_cookies(json.loads(kept.read_bytes()))
        except Timeout:
            raise Unreachable(f"Another phone uses {options.profile}. Give this one its own --profile.") from None
        except (OSError, Error) as error:
            raise Unreachable(f"{program} could not be started: {error}") from None
        yield context


async def keep_session_cookies(context: BrowserContext, profile: Path) -> None:
    """Save the cookies that Chromium would forget when it stops. A phone keeps them, and logins rest on them."""
    with suppress(Error):  # it has crashed, so those that were kept last stand
        cookies = [cookie for cookie in await context.cookies() if cookie["expires"] < 0]
        draft = profile / f"{SESSION_COOKIES}.new"
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(cookies))
        draft.replace(profile / SESSION_COOKIES)


async def _close(context: BrowserContext, profile: Path) -> None:
    await keep_session_cookies(context, profile)
    with suppress(Error):
        await context.close()
