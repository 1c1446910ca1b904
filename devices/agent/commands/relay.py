"""`handrail relay`: makes the phones of another server appear as devices here."""

import argparse
import getpass
import json
import logging
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from pydantic import BaseModel

from devices.agent.commands.shared import NEEDS_A_TOKEN, TOKEN_VARIABLE, run_until_signal
from devices.agent.commands.terminal import show
from devices.agent.commands.tokens_file import read_lines, require_distinct
from devices.agent.fleet import SetupError
from devices.agent.link import Server
from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.replies import UpstreamError
from devices.agent.relay.presence import RelayedPhone, phones_of, relay

log = logging.getLogger(__name__)

KEY_VARIABLE = "HANDRAIL_UPSTREAM_KEY"


class Pairing(BaseModel):
    """A device here, and the upstream phone that it stands for (None: the only one)."""

    token: str
    upstream: str | None = None


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    if not (options.server or options.list):
        parser.error("--server is required")
    try:
        if not (key := _key()):
            raise SetupError(f"Set {KEY_VARIABLE} to your key for the upstream service.")
        upstream = Upstream(options.upstream, key)
        return run_until_signal(
            _list(upstream) if options.list else _serve(upstream, options.server, _pairings(options))
        )
    except (SetupError, UpstreamError, ValueError) as error:
        with redirect_stdout(sys.stderr):
            show(str(error))
        return 1


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "")
    if not key and sys.stdin.isatty():
        key = getpass.getpass("Your key for the upstream service: ")
    return key.strip()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "handrail relay",
        description="Makes the phones of a service with the same MCP tools appear as devices here. Its agent "
        "does the guarding, keeps going when cut off, and is given the secrets in reviewers' answers.",
        epilog=f"The service's key is read from {KEY_VARIABLE}, and the device's token from {TOKEN_VARIABLE}.",
        allow_abbrev=False,
    )
    parser.add_argument("--upstream", metavar="URL", required=True, help="the service's MCP endpoint")
    parser.add_argument("--server", metavar="URL", help="the Handrail server")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--list", action="store_true", help="print the service's phones, and relay nothing")
    which.add_argument("--device", metavar="ID", help="which of the service's phones, if it has several")
    which.add_argument("--tokens", metavar="FILE", type=Path, help="relay a phone for each line of FILE")
    return parser


def _pairings(options: argparse.Namespace) -> list[Pairing]:
    if not options.tokens:
        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise SetupError(NEEDS_A_TOKEN)
        return [Pairing(token=token, upstream=options.device)]
    lines = read_lines(options.tokens, Pairing)
    require_distinct(options.tokens, lines, "token")
    require_distinct(options.tokens, lines, "upstream", ", its device_id as --list prints it")
    return list(lines.values())


async def _list(upstream: Upstream) -> None:
    async with upstream:
        for device in (await phones_of(upstream)).values():
            print(json.dumps(device.model_dump(include={"device_id", "device_name", "device_model", "status"})))


async def _serve(upstream: Upstream, server_url: str, pairings: list[Pairing]) -> None:
    async with upstream:
        server = Server(server_url, pairings[0].token)
        if upstream.is_exposed or server.is_exposed:
            log.warning("An address is plain HTTP: keys, screens and passwords travel unencrypted.")
        devices = await phones_of(upstream)
        phones = []
        for pairing in pairings:
            if not pairing.upstream and len(devices) != 1:
                raise SetupError(f"The service has {len(devices)} phones. Name one from --list with --device.")
            if not (device := devices.get(pairing.upstream or next(iter(devices)))):
                raise SetupError(f"The service has no phone {pairing.upstream!r}. --list prints those it has.")
            phones.append(RelayedPhone(server_url, pairing.token, upstream, device))
        await relay(phones, upstream, devices)
