"""Twisted's reactor on uvloop. Importing this installs it, which must happen before Daphne installs its own."""

# mypy: allow-untyped-calls

import time
from typing import Any

import uvloop
from twisted.internet.asyncioreactor import AsyncioSelectorReactor
from twisted.internet.main import installReactor


class Reactor(AsyncioSelectorReactor):
    seconds = staticmethod(time.monotonic)  # Twisted's timers would wait out a step back of the wall clock


reactor: Any = Reactor(uvloop.new_event_loop())
installReactor(reactor)
