"""Time zones, and when a schedule runs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from tasks.lifecycle import BadInput, quoted
from tasks.models import Schedule

RUNS_SHOWN = 5


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def check_zone(name: str) -> None:
    if name not in zone_names():
        raise BadInput(f"There is no time zone named {quoted(name)}. Write it as in Europe/Berlin.")


def check_timing(schedule: Schedule) -> None:
    check_zone(schedule.time_zone)
    if bool(schedule.cron) == bool(schedule.once_at):
        raise BadInput("Give either a cron expression or one time to run at.")
    if schedule.once_at:
        try:
            _once(schedule)
        except (ValueError, OverflowError):
            raise BadInput(f"{quoted(schedule.once_at)} is not a time such as 2031-05-17 09:30.") from None
        return
    if len(schedule.cron.split()) != 5 or len(schedule.cron) > 200:
        raise BadInput("A cron expression has five fields: minute, hour, day, month and weekday.")
    try:
        CronSim(schedule.cron, datetime.now(UTC))
    except CronSimError as error:
        raise BadInput(f"The cron expression {quoted(schedule.cron)} is wrong: {str(error).lower()}.") from None


def runs_after(schedule: Schedule, moment: datetime) -> Iterator[datetime]:
    """Its due times, in UTC. A time of day that the clocks skip or repeat is due once."""
    zone = ZoneInfo(schedule.time_zone)
    for due in CronSim(schedule.cron, moment.astimezone(zone)) if schedule.cron else [_once(schedule)]:
        # During a repeated hour, CronSim offers times in the first of the two, which are past.
        if due.astimezone(UTC) > moment:
            moment = due.astimezone(UTC)
            yield moment


def next_runs(schedule: Schedule) -> list[str]:
    if schedule.paused or (first := schedule.next_run_at) is None:
        return []
    return [spell(schedule, due) for due in (first, *islice(runs_after(schedule, first), RUNS_SHOWN - 1))]


def in_words(schedule: Schedule) -> str:
    if schedule.cron:
        return f"{CronSim(schedule.cron, datetime.now(UTC)).explain()}, {schedule.time_zone} time"
    return f"Once, on {spell(schedule, _once(schedule))}"


def spell(schedule: Schedule, moment: datetime) -> str:
    local = moment.astimezone(ZoneInfo(schedule.time_zone))
    return f"{local:%A} {local.day} {local:%B %Y at %H:%M %Z}"


def _once(schedule: Schedule) -> datetime:
    given = datetime.fromisoformat(schedule.once_at)
    if not 2000 <= given.year <= 9000:
        raise ValueError
    return given.replace(tzinfo=given.tzinfo or ZoneInfo(schedule.time_zone)).astimezone(UTC)
