"""`handrail phone`: the agent beside one or more phones."""

import argparse
import asyncio
import logging
import os
import sys
from dataclasses import replace
from pathlib import Path

from prompt_toolkit.patch_stdout import patch_stdout

from devices.agent.commands import doctor, local_work
from devices.agent.commands.options import (
    BROWSER_OPTIONS,
    add_browser_options,
    add_model_options,
    chosen_browser,
    chosen_model,
    require,
)
from devices.agent.commands.shared import NEEDS_A_TOKEN, TOKEN_VARIABLE, run_until_signal
from devices.agent.commands.tokens_file import read_phones
from devices.agent.fleet import Fleet, PhoneChoice, SetupError, needing_extra

log = logging.getLogger(__name__)


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    _check_options(parser, options)
    model = chosen_model(options)
    try:
        phones = _phones(options)
        if options.action == "doctor":
            return run_until_signal(doctor.run(options.server, phones, model, options.report))
        if not options.server:
            parser.error("--server is required")
        if not options.tokens and not phones[0].token:
            raise SetupError(NEEDS_A_TOKEN)
        if options.action == "setup":
            with needing_extra("agent", "A real phone"):
                from devices.agent.commands import setup
            token = phones[0].token
            return run_until_signal(setup.run(options.server, token, options.serial, options.apk, options.by_cable))
        fleet = Fleet(options.server, phones, model)
        if not _someone_is_at_the_terminal():
            return run_until_signal(_serve(fleet))
        with patch_stdout():
            return run_until_signal(_serve_and_attend(fleet))
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "handrail phone",
        description="Carries out tasks from a Handrail server on a phone, and local ones from this terminal.",
        epilog=f"The device's token is read from {TOKEN_VARIABLE}, and a model's key from its provider's "
        "usual variable, such as ANTHROPIC_API_KEY, or with --model-url from HANDRAIL_MODEL_KEY.",
        allow_abbrev=False,  # or `--token SECRET` would be taken for a file's name, and printed
    )
    parser.add_argument(
        "action",
        nargs="?",
        choices=["setup", "doctor"],
        help="setup: connect the phone on the cable by the Portal app; doctor: check it, and run nothing",
    )
    parser.add_argument("--server", metavar="URL", help="the Handrail server")
    add_model_options(parser, "these phones")
    parser.add_argument("--tokens", metavar="FILE", type=Path, help="serve a phone for each line of FILE")
    parser.add_argument("--report", metavar="FILE", type=Path, help="with doctor: describe the phone, for a bug report")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--serial", help="which phone, if several are connected")
    which.add_argument("--simulated", action="store_true", help="a simulated phone")
    which.add_argument("--browser", action="store_true", help="a phone made of this computer's Chrome or Chromium")
    add_browser_options(parser)
    group = parser.add_argument_group("with setup")
    group.add_argument("--apk", metavar="FILE", type=Path, help="the Portal app, unless the phone has it")
    group.add_argument("--by-cable", action="store_true", help="reach this computer's server through the cable")
    return parser


def _check_options(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.report and options.action != "doctor":
        parser.error("--report goes with doctor")
    if options.action == "setup":
        for option in ("simulated", "browser", "tokens", "model"):
            if getattr(options, option):
                parser.error(f"--{option} does not go with setup")
    elif options.apk or options.by_cable:
        parser.error("--apk and --by-cable go with setup")
    require(parser, options, "browser", by=BROWSER_OPTIONS)
    require(parser, options, "model", by=["model_url"])


def _phones(options: argparse.Namespace) -> list[PhoneChoice]:
    phones = _tokens(options)
    if not options.browser:
        return phones
    if options.profile and len(phones) > 1:
        raise SetupError(f"--profile is for one phone, but {options.tokens} has {len(phones)}.")
    own_urls = [options.server] if options.server else []
    return [PhoneChoice(phone.token, browser=chosen_browser(options, phone.token, own_urls)) for phone in phones]


def _tokens(options: argparse.Namespace) -> list[PhoneChoice]:
    if not options.tokens:
        return [PhoneChoice(os.environ.get(TOKEN_VARIABLE, "").strip(), options.simulated, options.serial)]
    phones = read_phones(options.tokens, simulated=options.simulated or options.browser)
    if options.serial and len(phones) > 1:
        raise SetupError(f"--serial names one phone, but {options.tokens} has {len(phones)}.")
    return [replace(phone, serial=options.serial or phone.serial) for phone in phones]


def _someone_is_at_the_terminal() -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        # A background job that reads its terminal is suspended.
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # the terminal belongs to another session
        return False


async def _serve(fleet: Fleet) -> None:
    if fleet.server.is_exposed:
        log.warning("%s is plain HTTP: tokens, screens and passwords travel unencrypted.", fleet.server.url)
    await fleet.serve()


async def _serve_and_attend(fleet: Fleet) -> None:
    tasks = [asyncio.create_task(local_work.attend(fleet.links)), asyncio.create_task(_serve(fleet))]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
            await asyncio.wait([task])  # local work ends before its phone is let go
    done.pop().result()
