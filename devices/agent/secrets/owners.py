"""Whom a secret is given for: an app or, in a browser, a site."""

from dataclasses import dataclass

from devices.agent.screen import Screen
from devices.sites import login_site_of, may_be_a_browser, without_port


@dataclass(frozen=True)
class Owner:
    app: str
    login_site: str = ""  # with its port, if it has no domain

    @property
    def site(self) -> str:
        return without_port(self.login_site)

    @property
    def key(self) -> str:
        return f"{self.app} {self.login_site}".strip()

    @property
    def sort(self) -> str:
        return "site" if self.site else "app"


def owner_of(screen: Screen) -> Owner | None:
    """None where that cannot be told, as in a browser whose address bar is out of view."""
    bars = [element for element in screen.content if element.is_address_bar]
    if not bars:
        return Owner(screen.app) if screen.app and not may_be_a_browser(screen.app) else None
    # A bar with the focus shows what was typed into it, not the page.
    sites = {None if bar.focused else login_site_of(bar.value or next(iter(bar.names), "")) for bar in bars}
    site = sites.pop() if len(sites) == 1 else None
    return Owner(screen.app, site) if site else None
