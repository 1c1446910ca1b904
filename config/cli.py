"""The `handrail` entry point."""

import io
import os
import signal
import sys
from importlib import import_module, metadata

# These run beside a phone or in a terminal, so they load no Django and touch no data folder.
STANDALONE_COMMANDS = ("phone", "screen", "task", "relay", "portal")
SERVING_COMMANDS = ("up", "web", "worker", "beat")

NEEDS_WSL = (
    "handrail: The server runs on Linux and macOS. On Windows, run `wsl --install`, and install Handrail inside WSL2.\n"
    f"These commands work on Windows itself: {', '.join(STANDALONE_COMMANDS)}."
)

HELP = """\
usage: handrail COMMAND [options]

Runs AI tasks on Android phones, and brings in a person for logins, confirmations and CAPTCHAs.
To try it: handrail up --demo

Serve
  up              the whole server in one process
  web             pages, MCP and sockets (needs PostgreSQL and Redis)
  worker          background jobs (likewise)
  beat            the clock behind deadlines and schedules (likewise)

Phones and tasks
  phone           carry out tasks on a real or simulated phone
  portal          serve phones that run the Portal app (`up` does so itself)
  relay           bring in the phones of a hosted service
  task            run one task from this terminal
  screen          show a uiautomator dump as the agent sees it

Routines
  createroutine   import one, or draft one from a job that is done
  exportroutine   print one as a Python file

Batches
  createbatch     run a prompt for each row of a file
  exportbatch     print a batch's results as CSV
  createschedule  start a batch once or by cron
  givesheet       give a schedule new rows
  listschedules   show schedules and their next runs

Access
  createuser      add a person
  changepassword  reset a person's password, keys and connected apps
  resetfactor     remove the second factors of a person who has lost them
  createkey       make a key for an MCP client
  createdevice    register phones
  createlogin     store a login that answers one app or site
  setpool         choose what a pool's callers may approve, and if it requires a second factor

Upkeep
  migrate         bring the database up to date
  backup          write everything to one file
  restore         read a backup into an empty SQLite or PostgreSQL database
  adoptkey        carry on after losing the secret key

`handrail COMMAND --help` shows its options. Django's commands work too: `handrail help --commands`.
"""


def main() -> None:
    command, *arguments = sys.argv[1:] or ["help"]
    if command == "help" and arguments and not arguments[0].startswith("-"):
        command, arguments = arguments[0], ["--help"]
    if command in ("help", "--help", "-h") and arguments != ["--commands"]:
        return print(HELP, end="")
    if command in ("version", "--version"):
        return print(metadata.version("handrail"))
    if sys.platform == "win32":
        if command not in STANDALONE_COMMANDS:
            sys.exit(NEEDS_WSL)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # a pipe's own code page lacks most of what a screen can say

    for stop in (signal.SIGINT, signal.SIGTERM):  # SIGINT too, which a script's background jobs start out ignoring
        signal.signal(stop, signal.default_int_handler)
    try:
        if command in STANDALONE_COMMANDS:
            sys.exit(import_module(f"devices.agent.commands.{command}").main(arguments))
        _run_with_django(command, arguments)
    except KeyboardInterrupt:
        sys.exit(0 if command in SERVING_COMMANDS else 130)  # being stopped is how a server ends


def _run_with_django(command: str, arguments: list[str]) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    try:
        if command in SERVING_COMMANDS:
            import_module("config.serving.commands").main(command, arguments)
        else:
            _manage(command, arguments)
    except ImproperlyConfigured as error:
        sys.exit(f"handrail: {error}")
    except OperationalError as error:
        sys.exit(f"handrail: The database failed: {' '.join(str(error).split())}")


def _manage(command: str, arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    from config import database
    from devices.host import collect_less_often

    argv = ["handrail", command, *arguments]
    app = get_commands().get(command, "")
    if {"--help", "-h"} & set(arguments):
        execute_from_command_line(argv)
    elif command == "migrate":
        collect_less_often()
        with database.exclusively():
            execute_from_command_line(argv)
    else:
        # The commands in `config` repair or fill a database, so they make their own checks.
        if app.startswith(("devices", "tasks", "django.contrib.auth")):
            database.prepare()
        execute_from_command_line(argv)
