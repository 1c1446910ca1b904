import pytest

from devices.agent.drivers.adb import AdbDriver, cable
from tests.support.fake_adbd import FakeAdbd, private_adb_server
from tests.support.fake_android import FakeAndroid


@pytest.fixture(scope="session")
def adb_environment(tmp_path_factory):
    with private_adb_server(tmp_path_factory.mktemp("adb")) as environment:
        yield environment


@pytest.fixture(autouse=True)
def new_adbd(adb_environment, monkeypatch):
    """Makes unplugged phones. Used by every test, so that none can reach the machine's own adb."""
    for name, value in adb_environment.items():
        monkeypatch.setenv(name, value)
    made = []

    def make():
        made.append(FakeAdbd(FakeAndroid(), int(adb_environment["ANDROID_ADB_SERVER_PORT"])))
        return made[-1]

    yield make
    for adbd in made:
        adbd.close()


@pytest.fixture
def adbd(new_adbd):
    adbd = new_adbd()
    adbd.plug_in()
    return adbd


@pytest.fixture
def android(adbd):
    return adbd.android


@pytest.fixture
async def driver(adbd):
    driver = await AdbDriver.connect()
    yield driver
    await driver.close()


@pytest.fixture
def short_patience(monkeypatch):
    monkeypatch.setattr(cable, "SILENCE_LIMIT_S", 1.5)
