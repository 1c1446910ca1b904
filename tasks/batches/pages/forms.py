"""The forms of a batch, a schedule and an approval in advance.

They are posted by htmx, so that a refusal leaves the chosen file in its input.
"""

from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from devices.ids import parse_id
from devices.models import pools_operated_by
from tasks import result_columns
from tasks.batches import plans, sheets, timetable
from tasks.batches.approval import terms
from tasks.batches.creating import checked_rows, sheet_of
from tasks.console.forms.stale import RefusesStale
from tasks.console.replies import problems
from tasks.lifecycle import BadInput, Refusal
from tasks.models import Batch, BatchPlan, BatchState, Routine, Schedule

WORK = ["name", "pool", "prompt", "results"]
LIMITS = [
    "max_phones",
    "max_tokens",
    "timeout_s",
    "wait_minutes",
    "finish_hours",
    "max_retries",
    "safe_to_repeat",
    "note_stops",
]
ROWS = ["file", "hidden_rows", "pasted", "every_phone"]
TIMING = ["cron", "once_at", "time_zone"]


class ResultsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(result_columns.spell(value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> result_columns.Columns:
        try:
            return result_columns.parse(filter(str.strip, super().clean(value).splitlines()))
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class RoutineField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name}, in the pool {obj.pool}"


class SumField(forms.DecimalField):
    """Typed as text, since a browser's box for numbers would read "1,000" by its own locale."""

    def __init__(self, **options: Any) -> None:
        options["widget"] = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Decimal):  # "100.000" would read as a hundred thousand
            return f"{value:.2f}" if value == round(value, 2) else value
        return value


class TermsForm(forms.ModelForm):  # type: ignore[type-arg]
    """The terms of an approval in advance."""

    approve = forms.MultipleChoiceField(
        label="Approve in advance",
        required=False,
        choices=BatchPlan.Approvable.choices,
        widget=forms.CheckboxSelectMultiple,
        help_text="A prompt's send or post, or the kinds of a routine's commits. Tick none to always ask a person.",
    )

    class Meta:
        model: type[BatchPlan] = Batch
        fields = terms.FIELDS
        field_classes = {"approve_at_most": SumField, "approve_total": SumField}
        widgets: dict[str, forms.Widget] = {"approve_message": forms.Textarea({"rows": 2})}

    def take_terms(self) -> None:
        """Drop whatever the boxes for the kinds that are not ticked still hold."""
        plan = self.instance
        plan.approve = self.cleaned_data["approve"]
        if not plan.approves_money:
            terms.clear(plan, terms.FOR_MONEY if plan.approve else terms.FIELDS)
        terms.renew(plan)

    def problems(self) -> list[str]:
        return [
            f"{self[name].label}: {error}" if name in self.fields else str(error)
            for name, errors in self.errors.items()
            for error in errors
        ]


class PlanForm(TermsForm):
    """Once it is valid, `instance` is a checked plan and `sheet` holds the rows, if any were given."""

    routine = RoutineField(
        Routine.objects.none(),
        required=False,
        empty_label="None: a model follows the prompt",
        help_text="It is replayed for each row, with the columns as its inputs.",
    )
    results = ResultsField(
        label="Result columns",
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false", "placeholder": "balance:number"}),
        help_text=f"What each row should bring back, if anything. One a line: {result_columns.HELP}.",
    )
    file = forms.FileField(
        label="A file",
        required=False,
        help_text="CSV, TSV or xlsx with a header: up to 100,000 rows and 20 MB. A column “device” pins a row.",
    )
    hidden_rows = forms.TypedChoiceField(
        required=False,
        coerce=sheets.HiddenRows,
        empty_value=None,
        choices=[
            ("", "Ask me, if the workbook has any"),
            (sheets.HiddenRows.SKIP, "Run only the visible rows"),
            (sheets.HiddenRows.INCLUDE, "Run all rows, the hidden ones too"),
        ],
    )
    pasted = forms.CharField(
        label="Or pasted rows", required=False, strip=False, widget=forms.Textarea({"rows": 3, "spellcheck": "false"})
    )
    every_phone = forms.BooleanField(label="Or no rows: run once on every phone", required=False)

    sheet: sheets.Sheet | None = None
    kept_rows = 0  # how many it has already, and keeps unless it is given others

    class Meta(TermsForm.Meta):
        widgets = TermsForm.Meta.widgets | {
            "prompt": forms.Textarea({"rows": 3, "placeholder": 'Send "Your order is ready" to {name}'}),
            "time_zone": forms.TextInput({"list": "zones", "autocomplete": "off"}),
        }

    def __init__(self, *args: Any, user: User, routine_id: UUID | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding and not kwargs.get("initial", {}).get("time_zone"):
            self.fields["time_zone"].widget.attrs["data-local-zone"] = True
        self.instance.author = user
        pool: Any = self.fields["pool"]
        pool.queryset, pool.empty_label = pools_operated_by(user), "Choose a pool"
        if len(only := pool.queryset[:2]) == 1:
            self.initial["pool"] = only[0].pk
        self._offer_routines(Routine.objects.filter(pool__in=pool.queryset), routine_id)

    def _offer_routines(self, routines: QuerySet[Routine], chosen_id: UUID | None) -> None:
        if version := self.instance.routine_version:
            chosen_id = version.routine_id
        field: Any = self.fields["routine"]
        # One that has been retired stays chosen, so that saving says so instead of quietly turning to a model.
        field.queryset = routines.filter(Q(retired_at=None) | Q(pk=chosen_id)).select_related("pool").order_by("name")
        if chosen := field.queryset.filter(pk=chosen_id).first():
            self.initial.update(routine=chosen.pk, pool=chosen.pool_id, prompt="")
            self.initial["name"] = self.initial.get("name") or chosen.name
        self.fields["prompt"].required = False

    def clean(self) -> None:
        super().clean()
        routine, prompt = self.cleaned_data.get("routine"), self.cleaned_data.get("prompt")
        self.instance.routine_version = routine and routine.latest
        if routine and prompt:
            self.add_error("prompt", "A routine has a prompt of its own. Empty this box, or choose no routine.")
        elif routine:
            self.cleaned_data["prompt"] = self.instance.routine_version.prompt
        elif prompt == "":
            self.add_error("prompt", "Write one, or choose a routine.")

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors:
            self.take_terms()
            try:
                plans.check_plan(self.instance)
                self.sheet = self._read_rows()
                self.check()
            except Refusal as refusal:
                self.refuse(refusal)

    def check(self) -> None:
        """Whatever else must hold."""

    def refuse(self, refusal: Refusal) -> None:
        self.add_error(None, forms.ValidationError(refusal.message.splitlines()))

    def _read_rows(self) -> sheets.Sheet | None:
        file, hidden_rows, pasted, every_phone = (self.cleaned_data[name] for name in ROWS)
        chosen = sum(map(bool, (file, pasted.strip(), every_phone)))
        if chosen > 1 or not (chosen or self.kept_rows):
            way_out = " To use these rows, untick that box." if every_phone else ""
            raise BadInput(f"Give one of these: a file, pasted rows, or a tick at “run once on every phone”.{way_out}")
        if every_phone or not chosen:
            return None
        needed = plans.needed_columns(self.instance)
        sheet = sheets.read_file(file, needed, hidden_rows) if file else sheets.read_pasted(pasted, needed)
        return plans.without_old_results(self.instance, sheet)

    def groups(self) -> dict[str, list[forms.BoundField]]:
        named = {"rows": ROWS, "limits": LIMITS, "timing": TIMING}
        return {group: [self[name] for name in names if name in self.fields] for group, names in named.items()}


class BatchForm(PlanForm):
    class Meta(PlanForm.Meta):
        model = Batch
        fields = [*WORK, "time_zone", *LIMITS, *terms.FIELDS]
        help_texts = {"time_zone": "The one in which {today} is today, such as Europe/Berlin."}

    def __init__(self, *args: Any, like: Batch | None = None, **kwargs: Any) -> None:
        """`like` lends its settings, and its rows too if it is a preview."""
        if like:
            kwargs["initial"] = forms.model_to_dict(like) | {"every_phone": like.on_every_phone}
            kwargs["routine_id"] = like.routine_version and like.routine_version.routine_id
        super().__init__(*args, **kwargs)
        self.like = like
        if like and like.state == BatchState.DRAFT and not like.on_every_phone:
            self.kept_rows = like.row_count

    def check(self) -> None:
        if self.like and self.sheet is None and not self.cleaned_data["every_phone"]:
            self.sheet = sheet_of(self.like)
        checked_rows(self.instance, self.sheet)


class ScheduleForm(PlanForm, RefusesStale):
    class Meta(PlanForm.Meta):
        model = Schedule
        fields = [*WORK, *LIMITS, *terms.FIELDS, *TIMING, "repeat_sheet"]
        widgets = PlanForm.Meta.widgets | {"once_at": forms.TextInput({"type": "datetime-local"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance._state.adding:
            stored = Schedule.objects.filter(pk=self.instance.pk).values_list("sheet__row_count", flat=True)
            self.kept_rows = stored.first() or 0
            self.initial["every_phone"] = not self.kept_rows


def bound(form_class: type[PlanForm], request: HttpRequest, **options: Any) -> PlanForm:
    assert isinstance(request.user, User)
    routine_id = parse_id(request.GET.get("routine", ""))
    return form_class(request.POST or None, request.FILES or None, user=request.user, routine_id=routine_id, **options)


def show_form(request: HttpRequest, template: str, form: PlanForm, **context: object) -> HttpResponse:
    if "HX-Request" in request.headers:
        return problems(request, *form.problems())
    return render(request, template, {"form": form, "zones": timetable.zone_names(), **context})


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
