"""The options that several commands share: a port, a model and the browser phone."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from devices.agent.fleet import ModelChoice, SetupError, needing_extra
from devices.credentials import digest
from devices.host import data_folder

if TYPE_CHECKING:
    from devices.agent.drivers.browser import BrowserOptions

BROWSER_OPTIONS = ["allow_site", "profile", "locale", "display"]
DISPLAY_SIDES = range(600, 4001)


def require(parser: argparse.ArgumentParser, options: argparse.Namespace, needed: str, *, by: list[str]) -> None:
    """Exit with the usage if any option in `by` is given without the one that it needs."""
    for option in by:
        if getattr(options, option) and not getattr(options, needed):
            parser.error(f"--{option.replace('_', '-')} needs --{needed}")


def port_number(written: str) -> int:
    if not (written.isdecimal() and int(written) <= 65535):
        raise argparse.ArgumentTypeError("give a number up to 65535")
    return int(written)


def add_model_options(parser: argparse.ArgumentParser, for_whom: str) -> None:
    purpose = f"the model that plans each step for {for_whom}; without one, callers drive"
    parser.add_argument("--model", metavar="PROVIDER:NAME", help=purpose)
    parser.add_argument("--model-url", metavar="URL", help="an OpenAI-compatible API that serves --model")
    parser.add_argument("--vision", action="store_true", help="show the model a screenshot at every step")


def chosen_model(options: argparse.Namespace) -> ModelChoice | None:
    return ModelChoice(options.model, options.model_url or None, options.vision) if options.model else None


def add_browser_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with --browser")
    group.add_argument(
        "--allow-site", metavar="HOST[:PORT]", action="append", help="also open this private address; repeatable"
    )
    group.add_argument("--profile", metavar="FOLDER", type=Path, help="where its cookies are kept")
    group.add_argument("--locale", metavar="TAG", type=_locale, help="its language (default: en-US)")
    group.add_argument("--display", metavar="WxH", type=_display, help="its size in pixels (default: 1080x2400)")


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
