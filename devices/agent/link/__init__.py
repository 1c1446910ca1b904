"""The phone's end of the phone protocol."""

from devices.agent.link.connection import Link
from devices.agent.link.server import Server, Stopped

__all__ = ["Link", "Server", "Stopped"]
