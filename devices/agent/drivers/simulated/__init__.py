"""A phone made of a few small apps, with real element trees and drawn screens."""

from devices.agent.drivers.simulated.page import Effect, Page, SimulatedApp
from devices.agent.drivers.simulated.phone import SimulatedPhone

__all__ = ["Effect", "Page", "SimulatedApp", "SimulatedPhone"]
