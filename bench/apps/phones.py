"""The browser phone, as a trial needs it: new, and able to reach only its app."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from devices.agent.drivers.browser import BrowserOptions, BrowserPhone


@asynccontextmanager
async def phone_for(origin: str, locale: str = "en-US") -> AsyncIterator[BrowserPhone]:
    with tempfile.TemporaryDirectory(prefix="handrail-profile-") as profile:
        options = BrowserOptions(Path(profile), (urlsplit(origin).netloc,), locale=locale, public_sites=False)
        async with BrowserPhone(options) as phone:
            yield phone


async def begin_at(phone: BrowserPhone, url: str) -> None:
    """With no page to go back to."""
    await phone.fresh_start()
    await phone.open_link(url)
    await phone.page.wait_for_url(lambda shown: shown != "about:blank")
