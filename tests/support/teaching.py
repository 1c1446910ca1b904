"""A job on the simulated phone, as its agent records it."""

from tests.support import desk
from tests.support.chain import Chain


async def recording_of(prompt):
    await desk.through(chain := Chain(prompt))
    return desk.recording_of(chain)
