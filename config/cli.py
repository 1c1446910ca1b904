"""The `handrail` entry point."""

import os
import sys
from importlib import import_module

# These run beside a phone or in a terminal, so they load no Django and touch no data folder.
STANDALONE_COMMANDS = ("phone", "screen", "task", "relay")


def main() -> None:
    command, *arguments = sys.argv[1:] or ["help"]
    if command in STANDALONE_COMMANDS:
        sys.exit(import_module(f"devices.agent.commands.{command}").main(arguments))

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    if command in ("up", "web", "worker", "beat"):
        sys.exit(import_module("config.serving").main(command, arguments))

    from django.core.management import execute_from_command_line

    execute_from_command_line(["handrail", command, *arguments])
