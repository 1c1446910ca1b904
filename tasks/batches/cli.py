"""What the batch and schedule commands share."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from devices.ids import parse_id
from tasks import result_columns, routines
from tasks.batches import plans, replaying, sheets
from tasks.batches.approval import terms
from tasks.batches.plans import AnyPlan
from tasks.lifecycle import SYSTEM, BadInput
from tasks.management.base import find_pool, find_user
from tasks.models import BatchPlan, Schedule
from tasks.signin.factors import has_second_factor, lacking_a_required_factor

_NUMBERS = ("max_phones", "max_tokens", "timeout_s", "wait_minutes", "finish_hours", "max_retries")


def add_plan_arguments(parser: CommandParser) -> None:
    parser.add_argument("name")
    work = parser.add_mutually_exclusive_group(required=True)
    work.add_argument("--prompt", metavar="TEMPLATE", help="names columns as {column}")
    work.add_argument("--routine", metavar="NAME", help="replay this routine: the columns are its inputs")
    rows = parser.add_mutually_exclusive_group(required=True)
    rows.add_argument("--rows", metavar="FILE", help="CSV, TSV or xlsx; - reads standard input")
    rows.add_argument("--every-phone", action="store_true", help="no rows: run once on each phone of the pool")
    add_hidden_rows_argument(parser)
    parser.add_argument("--pool", help="default: the routine's, or the one named default")
    parser.add_argument(
        "--result", action="append", default=[], metavar="NAME[:TYPE]", help=f"a column to fill: {result_columns.HELP}"
    )
    for name in _NUMBERS:
        field: Any = BatchPlan._meta.get_field(name)
        default = f" (default {field.default})" if field.has_default() else ""
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, type=int, metavar="N", default=argparse.SUPPRESS, help=field.verbose_name + default)
    parser.add_argument("--safe-to-repeat", action="store_true", help="retry a row that fails after it started")
    parser.add_argument(
        "--note-stops", action="store_true", help="where the routine would wait for a person, note the row and go on"
    )
    parser.add_argument(
        "--approve",
        action="append",
        default=[],
        metavar="KIND",
        help="approve in advance: send, post, or a kind of the routine's commits. It may be repeated",
    )
    parser.add_argument("--approve-app", default="", metavar="APP", help="only in this app (its package) or site")
    parser.add_argument("--approve-recipient", default="", metavar="TEMPLATE", help="only to exactly this recipient")
    parser.add_argument(
        "--approve-message", default="", metavar="TEMPLATE", help="only exactly this text (default: the prompt's quote)"
    )
    parser.add_argument("--approve-amount", default="", metavar="TEMPLATE", help="money: only exactly this sum")
    parser.add_argument("--approve-at-most", metavar="SUM", help="money: or any sum up to this, a row")
    parser.add_argument("--approve-currency", default="", metavar="CODE", help="money: its ISO 4217 code")
    parser.add_argument("--approve-total", metavar="SUM", help="money: for the batch, or for each run of a schedule")
    parser.add_argument(
        "--allow-repeats",
        action="store_true",
        help="also approve a row whose inputs led to a commit in the last 7 days",
    )
    parser.add_argument("--user", help="whose it is: history names them for an approval in advance")


def add_hidden_rows_argument(parser: CommandParser) -> None:
    choices = [choice.value for choice in sheets.HiddenRows]
    parser.add_argument("--hidden-rows", choices=choices, help="for a workbook that hides or filters out rows")


def fill_plan(plan: AnyPlan, options: dict[str, Any]) -> AnyPlan:
    """Set a plan from the options. Its pool is left unset if neither --pool nor a routine names one."""
    for name in ("name", "prompt", "time_zone", *_NUMBERS, "safe_to_repeat", "note_stops", *terms.FIELDS):
        if name in options:
            setattr(plan, name, options[name])
    if options["pool"]:
        plan.pool = find_pool(options["pool"])
    if options["routine"] is not None:
        version = routines.find(SYSTEM, options["routine"], plan.pool_id)
        replaying.use_routine(plan, version)
        plan.pool = version.routine.pool
    plan.results = result_columns.parse(options["result"])
    if options["user"]:
        plan.author = find_user(options["user"])
    elif plan.approve:
        raise BadInput("Approval in advance needs --user, the person whom history will name for it.")
    plan.approve = list(dict.fromkeys(plan.approve))
    if plan.approves_money and plan.author and _owes_a_second_factor(plan.author):
        raise BadInput(
            f"Approving money needs {plan.author}'s second factor, which a command cannot ask for. Approve it in "
            "the console: in the form, or on the first row's question."
        )
    return plan


def _owes_a_second_factor(user: User) -> bool:
    return has_second_factor(user) or lacking_a_required_factor().filter(pk=user.pk).exists()


def find_schedule(name_or_id: str) -> Schedule:
    pk = parse_id(name_or_id)
    found = Schedule.objects.filter(pk=pk) if pk else Schedule.objects.filter(name=name_or_id)
    if not found:
        raise BadInput("There is no such schedule: `listschedules` shows them.")
    if len(found) > 1:
        raise BadInput("Several schedules have that name. Give its id: `listschedules` shows them.")
    replaying.move_to_latest(found[0])
    return found[0]


def read_rows(options: dict[str, Any], plan: BatchPlan) -> sheets.Sheet:
    path, needed = options["rows"], plans.needed_columns(plan)
    hidden_rows = options["hidden_rows"] and sheets.HiddenRows(options["hidden_rows"])
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            return plans.without_old_results(plan, sheets.read_file(file, needed, hidden_rows))
    except OSError as error:
        raise BadInput(f"Cannot read {path!r}: {error.strerror}.") from None
