"""A briefing of real size, which shows whether a server cuts what does not fit in its context."""

from pydantic_ai import ModelResponse

from devices.agent.planners.base import Situation
from devices.agent.screen import Bounds, Element, Screen

ROWS = 210
# With the instructions the request is about 5,500 tokens, and more where each digit is one.
FEWEST_TOKENS = 4_500
SMALLEST_CONTEXT = 500  # a count below this is of something else, such as the tokens that were not cached
WORDS = ("marigold", "tugboat", "quartz")  # at the start, in the middle and at the end: servers cut in each place


def long_situation() -> Situation:
    first, middle, last = (
        f"This is a connection test. Call finish, with every check word in summary. One check word is {word}."
        for word in WORDS
    )
    labels = [f"Parcel {row} is on its way" for row in range(ROWS)]
    labels[ROWS // 2] = middle
    rows = (
        Element("text", Bounds(0, 6 * row, 540, 6 * row + 6), names=(label,), index=row)
        for row, label in enumerate(labels)
    )
    return Situation(first, Screen(tuple(rows), "connection.test", 540, 1200), notice=last)


def was_cut(response: ModelResponse) -> bool:
    """Whether the request was cut. The server's count is heeded too, since a weak model may miss a word."""
    said = " ".join([response.text or "", *(call.args_as_json_str() for call in response.tool_calls)]).casefold()
    repeated = sum(word in said for word in WORDS)
    counted = response.usage.input_tokens
    if repeated == len(WORDS):
        return False
    return counted < FEWEST_TOKENS if counted >= SMALLEST_CONTEXT else repeated > 0
