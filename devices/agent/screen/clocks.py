"""Telling a time that ticks from one that is part of the deal, such as a booking's."""

import re

_TIME_OF_DAY = re.compile(r"(?<![\d:])(?:[01]?\d|2[0-3]):[0-5]\d(?![\d:])(?:\s?[ap]\.?m\b)?", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?<![\d:])\d{1,2}(:[0-5]\d){1,2}(?![\d:])(\s?[ap]m\b)?"
    r"|\b\d{1,3}\s?(s|secs?|seconds?|mins?|minutes?|segundos?|minutos?|secondes?|sekunden|minuten)\b"
    r"|\d{1,3}\s?(秒|分钟|分前)",
    re.IGNORECASE,
)
_BOOKED_MINUTES = re.compile(r"\b(?:for|für|pour|por|durante|pendant)\s\d{1,3}\s?min", re.IGNORECASE)
# A countdown says what it is: "in 04:59", "04:59 left". A player shows its place and its length.
_COUNTS = re.compile(
    r"\b(?:in|within|for|en|em|dans|tra|binnen|om|za|через|dalam|trong|sau|خلال|残り|剩余)\s?\d+:"
    r"|\b(?:left|remaining|restantes?|verbleibend|осталось|tersisa|kaldı)\b|残り|剩余|剩餘|남은|남음"
    r"|(?<!\d)0:\d\d|:\d\d\s?/\s?\d+:",
    re.IGNORECASE,
)
_TIMER_ID = re.compile("clock|timer|count_?down|chronometer|elapsed|remaining", re.IGNORECASE)


def without_clocks(text: str) -> str:
    return _CLOCK.sub("⏱", text)


def agreed_times(text: str, resource_id: str) -> list[str]:
    """The times in a text that do not tick. One that could be either counts, at the cost of a second question."""
    if not _CLOCK.search(text) or _TIMER_ID.search(resource_id):
        return []
    return _BOOKED_MINUTES.findall(text) + ([] if _COUNTS.search(text) else _TIME_OF_DAY.findall(text))
