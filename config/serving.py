"""`handrail up`, `web`, `worker` and `beat`."""

import argparse
import os
import signal

import django

from config import datadir


def main(command: str, argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog=f"handrail {command}")
    if command in ("up", "web"):
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args(argv)
    if command in ("up", "web"):
        datadir.remember_address(os.environ.setdefault("HANDRAIL_BASE_URL", f"http://{options.host}:{options.port}"))
    django.setup()

    from django.core.management import call_command
    from django.db import connection

    from config import workers
    from tasks.models import Installation

    if command == "up":
        call_command("migrate", verbosity=0)
    Installation.objects.get_or_create(pk=Installation.ID)
    connection.close()
    if command in ("up", "worker"):
        workers.start_workers()
    if command in ("up", "beat"):
        workers.start_beat()
    if command in ("worker", "beat"):
        signal.pause()
        return 0

    from config import webserver

    return 0 if webserver.serve(options.host, options.port, lambda: print("Serving", flush=True)) else 1
