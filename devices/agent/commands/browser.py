"""The browser phone's options, which `handrail phone` and `handrail up` share."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from devices.agent.fleet import SetupError, needing_extra
from devices.credentials import digest
from devices.host import data_folder

if TYPE_CHECKING:
    from devices.agent.drivers.browser import BrowserOptions

DISPLAY_SIDES = range(600, 4001)


def add_browser_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with --browser")
    group.add_argument(
        "--allow-site", metavar="HOST[:PORT]", action="append", help="also open this private address; repeatable"
    )
    group.add_argument("--profile", metavar="FOLDER", type=Path, help="where its cookies are kept")
    group.add_argument("--locale", metavar="TAG", type=_locale, help="its language (default: en-US)")
    group.add_argument("--display", metavar="WxH", type=_display, help="its size in pixels (default: 1080x2400)")


def check_browser_options(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    for option in ("allow_site", "profile", "locale", "display"):
        if getattr(options, option) and not options.browser:
            parser.error(f"--{option.replace('_', '-')} needs --browser")


def chosen_browser(options: argparse.Namespace, owner: str, own_urls: list[str]) -> "BrowserOptions":
    """The browser's options. By default each `owner` has its own profile, so that no two phones share logins."""
    with needing_extra("browser", "The browser phone"):
        from devices.agent.drivers.browser import BrowserOptions
    try:
        return BrowserOptions(
            profile=options.profile or data_folder() / "browsers" / digest(owner)[:16],
            allowed_sites=tuple(options.allow_site or ()),
            own_urls=tuple(own_urls),
            locale=options.locale or BrowserOptions.locale,
            display=options.display or BrowserOptions.display,
        )
    except ValueError as error:
        raise SetupError(str(error)) from None


def _locale(written: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", written):
        raise argparse.ArgumentTypeError("give a language tag, such as de-DE")
    return written.replace("_", "-")


def _display(written: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,4})x(\d{1,4})", written)
    if not (sides and int(sides[1]) in DISPLAY_SIDES and int(sides[2]) in DISPLAY_SIDES):
        raise argparse.ArgumentTypeError("give a width and a height from 600 to 4000, such as 1080x2400")
    return int(sides[1]), int(sides[2])
