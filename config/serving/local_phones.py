"""The phones that `handrail up` runs itself: on the cable, in a browser, in the demo, or with the Portal app."""

import argparse
import asyncio
import itertools
import json
import logging
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port
from django.utils.crypto import salted_hmac

from config import datadir, demo
from devices import credentials
from devices.agent.commands import doctor
from devices.agent.commands.options import chosen_browser, chosen_model
from devices.agent.fleet import Fleet, ModelChoice, PhoneChoice, SetupError, phone_on_cable
from devices.agent.link import Stopped
from devices.agent.portal.endpoint import PortalEndpoint
from devices.agent.portal.tether import Tether
from devices.models import Device, Pool
from devices.protocol import portal_address
from tasks import lifecycle

logger = logging.getLogger(__name__)


@dataclass
class LocalPhones:
    server_url: str
    portal: PortalEndpoint
    fleets: list[Fleet] = field(default_factory=list)
    default: Device | None = None
    simulated: list[Device] = field(default_factory=list)

    def add_demo(self, model: ModelChoice | None) -> None:
        for name, pool in demo.PHONES.items():
            device, token = _register(name, name, pool, Pool.CallersApprove.EVERYTHING)
            self.fleets.append(Fleet(self.server_url, [PhoneChoice(token, simulated=True)], model))
            self.simulated.append(device)
            model = None  # the batch follows scripts, and costs nothing
        self.default = self.simulated[0]

    def add_cable(self, serial: str | None, model: ModelChoice | None) -> None:
        serial, name = asyncio.run(_examine(serial))
        self.default, token = _register(
            f"cable {serial}", name[:100], _pool_for_a_real_phone(), Pool.CallersApprove.NO_MONEY
        )
        self.fleets.append(Fleet(self.server_url, [PhoneChoice(token, serial=serial)], model))

    def add_browser(self, options: argparse.Namespace, model: ModelChoice | None) -> None:
        own_urls = [self.server_url, settings.BASE_URL]
        _require(asyncio.run(doctor.check_browser(chosen_browser(options, "", own_urls))))
        self.default, token = _register("browser", "Browser", _pool_for_a_real_phone(), Pool.CallersApprove.NO_MONEY)
        browser = chosen_browser(options, str(self.default.pk), own_urls)
        self.fleets.append(Fleet(self.server_url, [PhoneChoice(token, browser=browser)], model))

    async def serve(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.portal.serve())
            group.create_task(Tether({portal_address(self.server_url), portal_address(settings.BASE_URL)}).serve())
            for fleet in self.fleets:
                group.create_task(_serve(fleet))
            if self.simulated:
                group.create_task(_stage_demo(self.simulated))


def gather(options: argparse.Namespace, server_url: str) -> LocalPhones:
    """Check and register the phones that the options ask for. Raises `SetupError`."""
    model = chosen_model(options)
    phones = LocalPhones(server_url, PortalEndpoint(server_url, model, settings.TRUSTED_PROXIES))
    if model or options.phone or options.browser:
        _require(asyncio.run(doctor.check_model(model)))
    if options.demo:
        phones.add_demo(None if options.phone or options.browser else model)
    if options.browser:
        phones.add_browser(options, model)
    if options.phone:
        phones.add_cable(options.serial, model)
    # They post results to the address served, which need not be the base URL's.
    settings.ALLOWED_HOSTS.append(split_domain_port(urlsplit(server_url).netloc)[0])
    return phones


async def _examine(serial: str | None) -> tuple[str, str]:
    """The phone's serial number and model, once the doctor has passed it."""
    async for finding in doctor.check_phone(serial):
        _require(finding)
    phone = await phone_on_cable(serial)
    await phone.close()
    return phone.serial, phone.model


def _require(finding: doctor.Finding) -> None:
    if not finding.ok:
        raise SetupError(f"The {finding.check} check failed. {finding.detail}")
    print(finding, flush=True)


def _pool_for_a_real_phone() -> str:
    """The name of the first pool, starting with `default`, whose callers do not approve everything."""
    trusting = set(Pool.objects.filter(callers_approve=Pool.CallersApprove.EVERYTHING).values_list("name", flat=True))
    names = itertools.chain(["default", "real phones"], (f"real phones {number}" for number in itertools.count(2)))
    return next(name for name in names if name not in trusting)


def _register(role: str, name: str, pool: str, callers_approve: str) -> tuple[Device, str]:
    """The device for this role, and its token. It is the same on every run, until it is retired."""
    file = datadir.private_file(datadir.OWN_PHONES)
    remembered = json.loads(file.read_text() or "{}")
    device_id, token = remembered.get(role, (None, ""))
    device = Device.objects.filter(pk=device_id, retired_at=None).first()
    if device is None:
        device, token = _derive(role, name, pool, callers_approve)
    elif device.token_hash != credentials.digest(token):
        token = lifecycle.rotate_token(lifecycle.SYSTEM, device.pk)  # the one that an admin revoked stays revoked
    if remembered.get(role) != (entry := [str(device.pk), token]):
        file.write_text(json.dumps(remembered | {role: entry}))
    return device, token


def _derive(role: str, name: str, pool: str, callers_approve: str) -> tuple[Device, str]:
    """Find or make a role's device. Its token comes from a key that backups hold, so a restored server finds it."""
    key = datadir.generated_key(datadir.PHONES_KEY)
    for generation in itertools.count():
        token = credentials.TOKEN_PREFIX + salted_hmac(role, str(generation), key, algorithm="sha256").hexdigest()
        token_hash = credentials.digest(token)
        device = Device.objects.filter(token_hash=token_hash).first() or Device.objects.create(
            token_hash=token_hash,
            name=name,
            pool=Pool.objects.get_or_create(name=pool, defaults={"callers_approve": callers_approve})[0],
        )
        if device.retired_at is None:
            break
    return device, token


async def _stage_demo(phones: list[Device]) -> None:
    try:
        await demo.stage(*phones)
    except Exception:
        logger.exception("The demo's work could not be set up. Its phones go on.")


async def _serve(fleet: Fleet) -> None:
    try:
        await fleet.serve()
    except Stopped:
        logger.error("A phone has stopped, as its token is no longer its own. The server's next start mends that.")
    except SetupError as reason:
        logger.error("A phone has stopped, until the server is next started: %s", reason)
