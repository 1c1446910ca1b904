"""Jobs as the real agent records them, for phones that a test plays."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from devices.routines.drafting import draft
from tests.support.teaching import recording_of

TELL = 'Send "Order {order} is ready" to {name}'


@cache
def recording(prompt):
    with ThreadPoolExecutor(1) as thread:  # Playwright may have this thread's event loop
        return thread.submit(asyncio.run, recording_of(prompt)).result()


def telling():
    """A routine's source, with TELL as its prompt."""
    return draft([recording(TELL.format(order="0041", name="Ana"))], TELL).source


def act_out(phone, prompt):
    """Report the steps that the agent takes for this prompt, each as a model's, and finish."""
    job = recording(prompt)
    for record in job.steps:
        phone.report("step", summary="Acted", record=record, tokens=100, model_calls=1)
    phone.finish(summary="Sent.", data=job.data, record=job.end)
