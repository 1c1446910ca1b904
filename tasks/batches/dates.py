"""{yesterday}, {today} and {tomorrow}. They are fixed when a batch is made, so its rows agree across midnight."""

from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from tasks.lifecycle import BadInput, quoted

DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def check_zone(name: str) -> None:
    if name not in zone_names():
        raise BadInput(f"There is no time zone named {quoted(name)}. Write it as in Europe/Berlin.")


def day_in(zone: str, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


def around(today: date) -> dict[str, str]:
    return {name: (today + timedelta(days=ahead)).isoformat() for name, ahead in DAYS_AHEAD.items()}
