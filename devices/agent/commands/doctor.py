"""Checks what the agent needs, in the order in which a person would put it right."""

import asyncio
import json
import platform
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pydantic import JsonValue
from websockets.exceptions import WebSocketException

from devices.agent.commands import terminal
from devices.agent.drivers.base import Driver, DriverError
from devices.agent.fleet import (
    ModelChoice,
    PhoneChoice,
    SetupError,
    attached_phones,
    browser_phone,
    model_planner,
    phone_on_cable,
)
from devices.agent.link import Server, Stopped
from devices.agent.planners.base import PlannerError

if TYPE_CHECKING:
    from devices.agent.drivers.adb import AdbDriver
    from devices.agent.drivers.browser import BrowserOptions


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str

    def __str__(self) -> str:
        return f"{'ok' if self.ok else 'FAILED':<7}{self.check:<15}{self.detail}"


async def run(
    server_url: str | None, phones: list[PhoneChoice], model: ModelChoice | None, report_to: Path | None
) -> int:
    described: list[JsonValue] = []
    findings = []
    async for finding in _findings(server_url, phones, model, described):
        terminal.show(str(finding))
        findings.append(finding)
    if report_to:
        _write_report(report_to, findings, described)
    return 0 if all(finding.ok for finding in findings) else 1


async def _findings(
    server_url: str | None, phones: list[PhoneChoice], model: ModelChoice | None, described: list[JsonValue]
) -> AsyncIterator[Finding]:
    real = [phone for phone in phones if not phone.simulated]
    for phone in real:
        if phone.browser:
            yield await check_browser(phone.browser)
            continue
        async for finding in check_phone(phone.serial, partial(rehearse, described)):
            yield finding
    if real or model:
        yield await check_model(model)
    for number, phone in enumerate(phones, 1):
        finding = await check_server(server_url, phone.token)
        yield replace(finding, check=f"server #{number}") if len(phones) > 1 else finding


def _write_report(path: Path, findings: list[Finding], described: list[JsonValue]) -> None:
    report = {
        "versions": {name: version(name) for name in ("handrail", "uiautomator2", "adbutils")}
        | {"python": platform.python_version(), "system": platform.platform()},
        "checks": [{"check": each.check, "ok": each.ok} for each in findings],  # details name serials and hosts
        "phones": described,
    }
    try:
        path.write_text(json.dumps(report, indent=1), encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}.") from None
    terminal.show(f"The report is in {path}. It holds no text from the screen, and no token.")


async def check_phone(
    serial: str | None, then: Callable[["AdbDriver", Finding], AsyncIterator[Finding]] | None = None
) -> AsyncIterator[Finding]:
    """Check adb, authorisation and the screen, up to the first failure, and touch nothing. `then` adds checks."""
    yield (adb := await _finding("adb", _adb()))
    if not adb.ok:
        return
    try:
        driver = await phone_on_cable(serial)
    except SetupError as error:
        yield Finding("authorisation", False, str(error))
        return
    yield Finding("authorisation", True, f"{driver.model} ({driver.serial}) allows USB debugging.")
    try:
        yield (screen := await _finding("screen", _screen(driver)))
        if then:
            async for finding in then(driver, screen):
                yield finding
    finally:
        await driver.close()


async def rehearse(described: list[JsonValue], driver: "AdbDriver", screen: Finding) -> AsyncIterator[Finding]:
    """Try scrolling, tapping and typing on the phone, and add its description to `described`."""
    from devices.agent.drivers.adb import Rehearsal, describe  # only now known to be installed

    if screen.ok:
        rehearsal = Rehearsal(driver)
        yield await _finding("scrolling", rehearsal.scroll())
        for check, step in [("tapping", rehearsal.tap), ("typing", rehearsal.type), ("log", rehearsal.log)]:
            yield (finding := await _finding(check, step()))
            if not finding.ok:
                break
    described.append(await describe(driver))
    with suppress(DriverError):
        await driver.press("home")


async def check_browser(options: "BrowserOptions") -> Finding:
    """Start the browser, on a throw-away profile, since a running phone holds its own."""
    return await _finding("browser", _browser(options))


async def check_model(model: ModelChoice | None) -> Finding:
    """Makes one call to the model, of a real step's size."""
    return await _finding("model", _model(model))


async def check_server(url: str | None, token: str | None) -> Finding:
    return await _finding("server", _server(url, token))


async def _finding(check: str, probe: Awaitable[str]) -> Finding:
    try:
        return Finding(check, True, await probe)
    except (SetupError, DriverError, PlannerError, Stopped) as error:
        return Finding(check, False, str(error))


async def _adb() -> str:
    phones = await asyncio.to_thread(attached_phones)
    return f"It answers, and sees {len(phones)} phone{'' if len(phones) == 1 else 's'}."


async def _browser(options: "BrowserOptions") -> str:
    with TemporaryDirectory() as folder:
        await (await browser_phone(replace(options, profile=Path(folder)))).close()
    return "It starts."


async def _screen(driver: Driver) -> str:
    seen = await driver.observe()
    if seen.locked:
        raise SetupError("The phone is locked. Unlock it.")
    if not seen.screen.elements:
        raise SetupError("The screen's elements cannot be read. Go to the home screen and try again.")
    _, no_image = await driver.screenshot((seen.screen.width, seen.screen.height))
    if no_image in ("timeout", "corrupt"):
        raise SetupError(f"The screenshot failed ({no_image}). Try another cable or port.")
    secure = " Android forbids screenshots of this app." if no_image else ""
    return f"{seen.screen.width}×{seen.screen.height}, {len(seen.screen.elements)} elements.{secure}"


async def _model(model: ModelChoice | None) -> str:
    if model is None:
        return "None is named, so the phone takes only tasks that their caller drives."
    await model_planner(model).check()
    return f"{model.name} answers."


async def _server(url: str | None, token: str | None) -> str:
    if not url and not token:
        return "None is named, so it was not checked."
    if not url or not token:
        raise SetupError("Give --server URL, and the device's token in HANDRAIL_DEVICE_TOKEN.")
    try:
        server = Server(url, token)
    except ValueError as error:
        raise SetupError(str(error)) from None
    try:
        socket = await server.connect()
    except (OSError, WebSocketException) as error:
        raise SetupError(f"No connection to {server.url}: {str(error) or type(error).__name__}") from None
    await socket.close()  # with no hello, which would take over from an agent that is running
    return f"{server.url} accepts the token."
