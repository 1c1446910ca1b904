"""The forms and fields that several pages share."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django import forms
from django.db.models import QuerySet

from devices.models import Device, Pool
from devices.routines.program import Program
from devices.routines.template import column_key
from tasks import lifecycle
from tasks.console.queue import open_handoffs
from tasks.console.starting import offer_phones
from tasks.lifecycle import MAX_PROMPT_CHARS, Actor, Code, JobSpec, Refusal
from tasks.models import Routine, Task
from tasks.models.routine import MAX_ROUTINE_NAME_CHARS
from tasks.routines.pages.listing import INPUT_WORDS

MOST_INPUTS = 20
MAX_INPUT_NAME_CHARS = 100


def name_field(label: str = "Name of the routine", *, required: bool = True, help_text: str = "") -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", "autocomplete": "off"})
    return forms.CharField(
        label=label, max_length=MAX_ROUTINE_NAME_CHARS, required=required, help_text=help_text, widget=widget
    )


def pool_field(actor: Actor) -> forms.Field:
    return forms.ModelChoiceField(Pool.objects.filter(actor.reach("pk")).order_by("name"), empty_label=None)


def template_of(prompt: str, examples: Mapping[str, str]) -> tuple[str, set[str]]:
    """The prompt with {name} for each example value, and the names that found a place."""
    names = {value: name for name, value in examples.items()}
    # Longest first, so that "Ana Lee" is not taken for "Ana".
    patterns = [_pattern(value, prompt) for value in sorted(names, key=len, reverse=True)]
    used: set[str] = set()

    def replaced(found: re.Match[str]) -> str:
        if found[0] not in names:
            return found[0] * 2
        used.add(names[found[0]])
        return f"{{{names[found[0]]}}}"

    return re.sub("|".join([*patterns, "[{}]"]), replaced, prompt), used


def _pattern(value: str, prompt: str) -> str:
    """Whole words where there are any: "Ana" is no part of "Anatomy", but some scripts have no spaces."""
    whole = rf"(?<!\w){re.escape(value)}(?!\w)"
    return whole if re.search(whole, prompt) else re.escape(value)


def as_initial(examples: Iterable[Iterable[str]]) -> dict[str, str]:
    initial: dict[str, str] = {}
    for place, (name, value) in enumerate(examples):
        initial |= {f"input_{place}": name, f"example_{place}": value}
    return initial


class InputsForm(forms.Form):
    """From one example of a job to its template. A person names the parts that change, and never writes a brace.

    Once it is valid it has `template` and `examples`.
    """

    template: str
    examples: dict[str, str]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for place in range(MOST_INPUTS):
            # The placeholders also let the style sheet tell which rows are empty.
            self.fields[f"example_{place}"] = _box(f"Part {place + 1} that changes", "Ana" if place == 0 else " ")
            self.fields[f"input_{place}"] = _box(
                f"Name of part {place + 1}", "customer" if place == 0 else " ", MAX_INPUT_NAME_CHARS
            )

    def example_prompt(self) -> str:
        raise NotImplementedError

    def pairs(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"example_{place}"], self[f"input_{place}"]) for place in range(MOST_INPUTS)]

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        prompt, self.examples = self.example_prompt(), {}
        for example, named in self.pairs():
            value, name = self.cleaned_data[example.name], column_key(self.cleaned_data[named.name])
            if value or name:
                self._take(name, value, prompt, example.name, named.name)
        self.template, used = template_of(prompt, self.examples)
        for name in self.examples.keys() - used:
            self.add_error(None, f"“{self.examples[name]}” stands only inside another part. Remove one of the two.")
        return self.cleaned_data

    def _take(self, name: str, value: str, prompt: str, value_field: str, name_field: str) -> None:
        if not value:
            self.add_error(value_field, f"Copy the words that “{name}” stands for from the job, or remove the name.")
        elif value not in prompt:
            self.add_error(value_field, f"“{value}” is not in the job. Copy it exactly, with the same capitals.")
        elif value in self.examples.values():
            self.add_error(value_field, f"“{value}” is listed twice. Each part needs an example of its own.")
        elif not name:
            self.add_error(name_field, f"Give “{value}” a name. It will be a column of your sheet.")
        elif set(name) & set("{}"):
            self.add_error(name_field, "Write the name with no braces.")
        elif name in self.examples:
            self.add_error(name_field, f"Two parts are named “{name}”. Give each a name of its own.")
        else:
            self.examples[name] = value


def _box(label: str, placeholder: str, max_length: int | None = None) -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder, "aria-label": label, "autocomplete": "off", "dir": "auto"})
    return forms.CharField(label=label, widget=widget, required=False, max_length=max_length)


class OnAPhone(forms.Form):
    device = forms.ChoiceField(label="Phone")

    def __init__(self, phones: QuerySet[Device], data: Any, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        offer_phones(self.fields["device"], phones, self["device"].value())

    def start(self, actor: Actor, job: JobSpec) -> Task | None:
        """It gets in nobody's way. If it cannot start, the form says why."""
        device_id = self.cleaned_data["device"]
        if open_handoffs(actor).filter(device=device_id).exists():
            self.add_error("device", "A question waits on that phone. Answer it in the queue, or choose another phone.")
            return None
        try:
            return lifecycle.start_task(actor, job, device_id=device_id, displace=False)
        except Refusal as refusal:
            busy = "That phone is working on another job. Wait for it to end, or choose another phone."
            self.add_error("device", busy if refusal.code == Code.DEVICE_BUSY else refusal.message)
            return None


def phones_of(routine: Routine) -> QuerySet[Device]:
    return Device.objects.filter(pool=routine.pool_id)


class RowForm(OnAPhone):
    """A box for each of a program's inputs, which takes what a sheet's cell would."""

    def __init__(
        self, program: Program, phones: QuerySet[Device], data: Any, initial: dict[str, Any] | None = None
    ) -> None:
        super().__init__(phones, data, initial)
        self.inputs = {f"input_{each.parameter}": each for each in program.inputs}
        for key, each in self.inputs.items():
            self.fields[key] = forms.CharField(
                label=each.name,
                required=not each.is_optional,
                max_length=MAX_PROMPT_CHARS,
                widget=forms.TextInput({"dir": "auto", "autocomplete": "off"}),
                help_text="" if each.type == "str" else f"{INPUT_WORDS[each.type].capitalize()}.",
            )
        self.order_fields([*self.inputs, "device"])

    @property
    def signature(self) -> str:
        """Differs for two programs that need other boxes."""
        return repr(list(map(tuple, self.inputs.values())))

    def boxes(self) -> list[forms.BoundField]:
        return [self[key] for key in self.inputs]

    def row(self) -> dict[str, str]:
        return {each.name: self.cleaned_data[key] for key, each in self.inputs.items()}

    def run(self, actor: Actor, job_for: Callable[[dict[str, str]], JobSpec]) -> Task | None:
        """Start the row's job. If that cannot be, the form says why."""
        if not self.is_valid():
            return None
        try:
            return self.start(actor, job_for(self.row()))
        except Refusal as refusal:
            self.add_error(None, refusal.message)
            return None


class RenameForm(forms.Form):
    name = name_field("Name", help_text="Programs and commands that ask for it by its old name will need the new one.")
    was = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, routine: Routine, data: Any = None) -> None:
        super().__init__(data, initial={"name": routine.name, "was": routine.name})
