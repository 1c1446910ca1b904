import pytest
import pytest_asyncio

from devices.agent.drivers.base import Unreachable
from devices.agent.drivers.browser import BrowserOptions, BrowserPhone
from devices.agent.drivers.browser.chromium import find_chromium
from tests.devices.agent.browser.pages import Site, loaded


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium()
    except Unreachable as why:
        pytest.skip(str(why))


@pytest.fixture(scope="module")
def site():
    with Site("shop.localhost") as site:
        yield site


@pytest.fixture(scope="module")
def other_site():
    with Site("127.0.0.1") as site:
        yield site


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def phone(chromium, site, other_site, tmp_path_factory):
    options = BrowserOptions(tmp_path_factory.mktemp("profile"), (site.address, other_site.address), public_sites=False)
    async with BrowserPhone(options) as phone:
        yield phone


@pytest.fixture
def show(phone, site):
    async def show(body, **how):
        await phone.open_link(site.add(body, **how))
        await loaded(phone)
        return phone

    return show
