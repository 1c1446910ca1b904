"""The benchmark of a step's costs measures what it says. Its figures are not asserted here."""

import json
import re

import pytest

from bench.agent import costs
from bench.agent.dumps import Dump, generated, multiplied
from devices.agent.guard import Guard
from devices.agent.planners.manual import INSTRUCTIONS
from devices.agent.screen.uiautomator import read_dump

pytestmark = pytest.mark.any_size


async def test_the_fixed_text_is_the_instructions_and_the_tool_as_sent():
    instructions, tools = await costs.fixed_text()
    assert instructions == INSTRUCTIONS
    assert [tool["function"]["name"] for tool in json.loads(tools)] == ["act"]


def test_a_multiplied_screen_has_that_many_times_the_elements():
    [xml] = generated(1)
    assert len(read_dump(multiplied(xml, 10)).elements) == 10 * len(read_dump(xml).elements) > 0


async def test_each_screen_is_timed_for_one_step():
    assert len(await costs.step_times([Dump.of(xml) for xml in generated(3)], costs.LenientGuard())) == 3


async def test_a_run_that_stops_early_gives_no_figures():
    [xml] = generated(1)
    paying = re.sub(r'text="\w+"', 'text="Pay now"', xml)
    with pytest.raises(RuntimeError, match="0 of 1 screens had a step"):
        await costs.step_times([Dump.of(paying)], Guard())
