"""A batch, with its plan, its rows and the attempts at each."""

from datetime import date, datetime, timedelta

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from devices.ids import new_id
from devices.kinds import MONEY
from devices.models import Device, Pool
from devices.protocol import MAX_NAME_CHARS
from tasks.models.fields import JsonText
from tasks.models.job import Job
from tasks.models.routine import RoutineVersion
from tasks.models.task import Terminal

MESSAGES = ("send", "post")


def _between(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class BatchPlan(models.Model):
    """What to do for each row, and within which limits. A schedule copies its plan to each batch that it starts."""

    class Approvable(models.TextChoices):
        SEND = "send", "Send"
        POST = "post", "Post"
        PAY = "pay", "Pay"
        TRANSFER = "transfer", "Transfer"
        ORDER = "order", "Order"
        SAVE = "save", "Save"
        DELETE = "delete", "Delete"
        CALL = "call", "Call"
        INSTALL = "install", "Install"
        UNINSTALL = "uninstall", "Uninstall"
        PERMISSION = "permission", "Permission"
        SETTING = "setting", "Setting"
        OTHER = "other", "Other"

    name = models.CharField(max_length=100)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="+")
    prompt = models.TextField(
        help_text="Name a column as {column}, and a date as {today}, {yesterday} or {tomorrow}. Write {{ and }} for "
        "plain braces."
    )
    routine_version = models.ForeignKey(
        RoutineVersion,
        models.PROTECT,
        null=True,
        editable=False,
        verbose_name="routine",
        help_text="It gives the prompt. A schedule moves on to each new version; a batch keeps its own.",
    )
    results = models.JSONField("result columns", default=list, blank=True)  # pairs of a name and a type
    time_zone = models.CharField(max_length=64, default="UTC", help_text="Such as Europe/Berlin.")

    max_phones = models.IntegerField(
        "most phones at once", null=True, blank=True, validators=_between(1, 100_000), help_text="Empty: no cap."
    )
    max_tokens = models.BigIntegerField(
        "tokens at which to pause", null=True, blank=True, validators=_between(1, 10**12), help_text="Empty: no cap."
    )
    timeout_s = models.IntegerField("seconds a task may run", default=300, validators=_between(1, 900))
    wait_minutes = models.IntegerField("minutes to wait for a reviewer", default=60, validators=_between(0, 7 * 1440))
    finish_hours = models.IntegerField(
        "hours to finish in",
        default=24,
        validators=_between(1, 30 * 24),
        help_text="Rows that have not started by then are not run.",
    )
    safe_to_repeat = models.BooleanField(
        default=False, help_text="Doing a row twice does no harm, so one that fails midway is tried again."
    )
    max_retries = models.IntegerField("retries, if safe to repeat", default=2, validators=_between(1, 10))

    note_stops = models.BooleanField(
        "note a stopped row and go on",
        default=False,
        help_text="Where a routine stops and would wait for a person, the row needs attention, and its phone is free.",
    )

    approve = models.JSONField("approve in advance", default=list, blank=True)  # kinds, each `Approvable`
    approve_app = models.CharField(
        "in the app",
        max_length=MAX_NAME_CHARS,
        blank=True,
        help_text="Its package name, such as com.whatsapp, or for a web page its site, such as example.com.",
    )
    approve_recipient = models.CharField(
        "to exactly",
        max_length=500,
        blank=True,
        help_text="As the screen names the payee, the chat or the record, such as {name}.",
    )
    approve_message = models.TextField(
        "with exactly the text", blank=True, help_text="Empty: for a send or post, the prompt's passage in quotes."
    )
    approve_amount = models.CharField(
        "exactly the amount", max_length=500, blank=True, help_text="What the screen must show, such as {amount}."
    )
    approve_at_most = models.DecimalField(
        "or at most, a row",
        max_digits=15,
        decimal_places=3,
        null=True,
        blank=True,
        help_text="For a sum that the sheet does not know.",
    )
    approve_currency = models.CharField("in the currency", max_length=3, blank=True, help_text="Its code, such as EUR.")
    approve_total = models.DecimalField(
        "up to a total of",
        max_digits=15,
        decimal_places=3,
        null=True,
        blank=True,
        help_text="For the whole batch, or for each run of a schedule.",
    )
    allow_repeats = models.BooleanField(
        default=False, help_text="Also cover a row whose inputs have led to a commit in the last seven days."
    )
    approval_id = models.UUIDField(default=new_id, editable=False, help_text="New for other terms or another sheet.")
    program_changed = models.BooleanField(default=False, editable=False, help_text="Since the approval was given.")
    sheet_changed = models.BooleanField(default=False, editable=False, help_text="Since the approval was given.")

    author = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+", help_text="Gives the approval in advance."
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def approves_messages(self) -> bool:
        return any(kind in MESSAGES for kind in self.approve)

    @property
    def approves_money(self) -> bool:
        return any(kind in MONEY for kind in self.approve)


class Cost(models.Model):
    """What some work has cost."""

    COUNTS = ("model_calls", "tokens", "replayed_steps")

    model_calls = models.BigIntegerField(default=0, editable=False)
    tokens = models.BigIntegerField(default=0, editable=False)
    replayed_steps = models.BigIntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def total(cls, *parts: "Cost") -> dict[str, int]:
        return {name: sum(getattr(part, name) for part in parts) for name in cls.COUNTS}


class BatchState(models.TextChoices):
    DRAFT = "draft"  # stored to be previewed
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


class RowState(models.TextChoices):
    QUEUED = "queued", "Queued"
    ACTIVE = "active", "Active"
    DONE = "done", "Done"
    SKIPPED = "skipped", "Skipped"
    DECLINED = "declined", "Declined"
    UNANSWERED = "unanswered", "Unanswered"
    NEEDS_ATTENTION = "needs_attention", "Needs attention"
    CANCELLED = "cancelled", "Cancelled"
    NOT_RUN = "not_run", "Not run"


ROWS_AT_ONCE = 1000  # in one transaction, for which on SQLite every phone's report waits

# A query must use these very conditions for the database to pick the partial indexes below.
UNDER_WAY = Q(finish_by__isnull=False, finished_at__isnull=True)
QUEUED = Q(due_at__isnull=False)
UNSETTLED = Q(ended_at__isnull=True)


class Batch(BatchPlan, Cost):
    """One prompt, run for many rows. Its record is the lock on those rows, taken after the device's."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    columns = models.JSONField(default=list, editable=False)
    row_count = models.IntegerField("rows", default=0, editable=False)
    on_every_phone = models.BooleanField(default=False, editable=False)
    unreadable = models.JSONField(default=list, editable=False, help_text="See `Sheet.unreadable`.")
    notations = models.JSONField(default=dict, editable=False, help_text="How each typed input's column is written.")
    amount_mark = models.CharField(
        max_length=1, default="", editable=False, help_text="The approved amounts' decimal mark."
    )
    today = models.DateField(default=date.today, editable=False, help_text="What {today} stands for.")
    idempotency_key = models.CharField(max_length=MAX_NAME_CHARS, null=True, editable=False)
    digest = models.CharField(max_length=64, default="", editable=False, help_text="Of the call that had that key.")

    state = models.CharField(max_length=16, choices=BatchState, default=BatchState.DRAFT, editable=False)
    note = models.TextField(editable=False, help_text="Who paused or cancelled it, or why it paused itself.")
    cancelled_by = models.TextField(db_default="", editable=False)
    withdrawn_by = models.TextField(default="", editable=False, help_text="Who withdrew its approval in advance.")
    tokens_forgiven = models.BigIntegerField(default=0, editable=False, help_text="Used before the cap was renewed.")
    offer_declined = models.BooleanField(default=False, editable=False, help_text="To replay its first rows' steps.")
    created_at = models.DateTimeField(editable=False, db_index=True)
    finish_by = models.DateTimeField(null=True, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False, db_index=True)
    served_at = models.DateTimeField(editable=False, help_text="When it last got a phone: batches take turns.")

    class Meta:
        verbose_name_plural = "batches"
        constraints = [
            models.UniqueConstraint(
                fields=["author", "idempotency_key"],
                condition=Q(idempotency_key__isnull=False),
                name="one_batch_an_idempotency_key",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("batches:detail", args=[self.pk])

    @property
    def is_under_way(self) -> bool:
        return self.state in (BatchState.RUNNING, BatchState.PAUSED)

    @property
    def is_at_cap(self) -> bool:
        return self.max_tokens is not None and self.tokens - self.tokens_forgiven >= self.max_tokens

    def reconsider_questions(self) -> None:
        """Have the open questions of its rows looked at again, since they may be approved now."""
        self.attempts.filter(UNSETTLED).update(wait_until=None)

    def start_clock(self, now: datetime) -> None:
        self.state, self.note = BatchState.RUNNING, ""
        self.finish_by, self.finished_at = now + timedelta(hours=self.finish_hours), None


class Row(models.Model):
    """One line of the sheet. It keeps its own results, since retention deletes its tasks."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="rows", db_index=False)
    number = models.IntegerField(help_text="As the spreadsheet numbers it.")
    cells = models.JSONField()
    pinned_to = models.ForeignKey(Device, models.PROTECT, null=True, related_name="+", db_index=False)

    state = models.CharField(max_length=16, choices=RowState, db_default=RowState.QUEUED)
    due_at = models.DateTimeField(null=True, help_text="While it is queued: when it may start.")
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(db_default="")

    latest = models.ForeignKey(
        "Attempt", models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    started_at = models.DateTimeField(null=True, help_text="When a phone first started it.")
    retries = models.IntegerField(db_default=0, help_text="Automatic ones, after it had started.")
    timeout_s = models.IntegerField(null=True, help_text="The time allowed, once a timeout has doubled it.")
    approved_by = models.JSONField(null=True, help_text="Names, over all its attempts.")
    never_repeat = models.BooleanField(db_default=False, help_text="Someone approved a step, or took the phone over.")
    acted = models.BooleanField(db_default=False, help_text="One of its jobs that are over may have acted.")
    approval_spent = models.BooleanField(db_default=False)  # a confirmation of an earlier attempt was answered

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "number"], name="one_row_a_number"),
            models.CheckConstraint(
                condition=Q(state=RowState.QUEUED, due_at__isnull=False, finished_at__isnull=True)
                | Q(state=RowState.ACTIVE, due_at__isnull=True, finished_at__isnull=True)
                | (
                    ~Q(state__in=[RowState.QUEUED, RowState.ACTIVE]) & Q(due_at__isnull=True, finished_at__isnull=False)
                ),
                name="a_row_is_queued_active_or_finished",
            ),
        ]
        indexes = [
            models.Index(fields=["batch", "state", "number"], name="rows_by_state"),
            models.Index(
                fields=["batch", "due_at", "number"], condition=QUEUED & Q(pinned_to=None), name="rows_for_any_phone"
            ),
            models.Index(
                fields=["batch", "pinned_to", "due_at", "number"],
                condition=QUEUED & Q(pinned_to__isnull=False),
                name="rows_for_one_phone",
            ),
        ]

    @property
    def may_have_acted(self) -> bool:
        return self.acted or self.state == RowState.ACTIVE


class Attempt(Cost):
    """One try at a row: a session of its own, holding one job."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="attempts", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="attempts", db_index=False)
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_index=False)
    number = models.IntegerField()
    session_id = models.UUIDField()
    job_id = models.UUIDField(db_index=True)
    task_id = models.UUIDField(help_text="The newest task of the job that the monitor loop has seen.")
    wait_until = models.DateTimeField(null=True, help_text="When to give up on that task's handoff.")
    why_asked = models.TextField(db_default="", help_text="Why the approval in advance left that handoff to a person.")

    created_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    terminal = models.CharField(max_length=32, choices=Terminal, null=True)
    message = models.TextField(help_text="The result's summary, or what went wrong.")
    data = JsonText(null=True)
    state = models.CharField(max_length=16, choices=RowState, null=True, help_text="What it alone came to.")
    let_through = models.BooleanField(db_default=False, help_text="It may have taken a step that left no deed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["row", "number"], name="one_attempt_a_number"),
            models.UniqueConstraint(fields=["row"], condition=UNSETTLED, name="one_open_attempt_a_row"),
        ]
        indexes = [
            models.Index(fields=["batch", "ended_at"], name="attempts_by_end"),
            models.Index(fields=["device"], condition=UNSETTLED, name="open_attempts_by_device"),
        ]

    @classmethod
    def of(cls, job: Job) -> "Attempt | None":
        return cls.objects.filter(job_id=job.pk).defer("data").first() if job.batch_id else None

    @property
    def account(self) -> str:
        """What it did, or may have done, that a person would not want twice. It is empty if there is nothing."""
        if deeds := self.deeds.all():
            return " ".join(f"{deed.description}, in attempt {self.number}." for deed in deeds)
        if self.state == RowState.DONE:
            return f"Attempt {self.number} finished the job."
        if self.let_through:
            return f"Attempt {self.number} may have taken a step that was not reported."
        return ""


class RowDeed(models.Model):
    """A sensitive step that an attempt carried out. It is a copy, which outlives the task's own record."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="deeds")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="deeds")
    key = models.CharField(max_length=100, default="", help_text="The deed's id: a late report may confirm it.")
    kind = models.CharField(max_length=MAX_NAME_CHARS)
    description = models.TextField()
    confirmed = models.BooleanField(help_text="If not, the phone never said whether it happened.")

    class Meta:
        ordering = ["pk"]


class Streak(models.Model):
    """The rows of a batch that one phone has failed, one after another."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="streaks", db_index=False)
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_index=False)
    row_numbers = models.JSONField(default=list)
    benched = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "device"], name="one_streak_a_phone")]
