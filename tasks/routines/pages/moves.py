"""The steps of a lesson that need more than a click.

Each form turns what the teacher chose into an action, and writes down in the lesson what they meant by it.
"""

from typing import Any, ClassVar

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator

from devices.agent.planners.manual import checked
from devices.protocol import MAX_FIELDS, MAX_NAME_CHARS, MAX_TEXT_CHARS, TurnElement, TurnScreen
from devices.routines import dates, figures
from devices.routines.errors import Unsure
from devices.routines.template import column_key
from devices.routines.texts import as_whole_words
from tasks import result_columns
from tasks.lifecycle import Refusal
from tasks.models import Lesson
from tasks.models.lesson import INPUT

Action = dict[str, Any]

OTHER_TEXT, ALWAYS_THE_SAME, NO_WORDS = "text", "same", "none"
KINDS = {"text": "Text", "number": "A number", "date": "A date"}


def name_of(element: TurnElement) -> str:
    return Truncator(element.label).chars(80) or f"{element.role} {element.number}, which has no name"


def values_in(element: TurnElement) -> list[str]:
    return [] if element.password else list(dict.fromkeys(filter(None, [element.value, *element.texts])))


def inputs_shown_by(element: TurnElement, lesson: Lesson) -> list[str]:
    """The inputs whose example value stands in the element's words, the longest value first."""
    longest_first = sorted(lesson.examples, key=lambda example: -len(example[1]))
    words = column_key(element.label)
    return [name for name, value in longest_first if as_whole_words(column_key(value)).search(words)]


def _meanings_of(text: str) -> set[object]:
    """Each day and each figure that a text could stand for."""
    return {*dates.readings_of(text, short_years=True).values(), *(f.value for f in figures.readings_of(text).values())}


class MoveForm(forms.Form):
    title: str
    verb: ClassVar[str]
    advice = ""

    def __init__(self, data: QueryDict | None, lesson: Lesson, screen: TurnScreen, element: TurnElement | None) -> None:
        super().__init__(data)
        self.lesson, self.screen, self.element = lesson, screen, element
        self.offer()

    def offer(self) -> None:
        """Add the fields that fit this screen."""
        raise NotImplementedError

    def action(self) -> Action:
        raise NotImplementedError

    def meaning(self) -> str:
        """What the teacher said of the step, if anything."""
        return ""

    def write_down(self, lesson: Lesson) -> None:
        """Set what else they said. The lesson is locked, and is saved afterwards."""

    def _inputs(self) -> dict[str, str]:
        return {f"{INPUT}{name}": f"{name}: {value}" for name, value in self.lesson.examples}

    def _one_of(self, label: str, choices: dict[str, str], initial: str | None = None) -> forms.ChoiceField:
        return forms.ChoiceField(
            label=label,
            choices=choices.items(),
            initial=initial,
            widget=forms.RadioSelect,
            error_messages={"required": "Choose one."},
        )


class OnElement(MoveForm):
    element: TurnElement


class TypeMove(OnElement):
    verb = "Type it"

    def offer(self) -> None:
        self.title = f"Type into “{name_of(self.element)}”"
        choices = {f"secret:{name}": f"The {name} from the login" for name in self.screen.secrets}
        if not self.element.password:
            choices |= self._inputs() | {OTHER_TEXT: "Other text"}
        fitting = (key for key in choices if key.partition(":")[2] == column_key(self.element.label))
        self.fields["what"] = self._one_of("What to type", choices, next(fitting, next(iter(choices), None)))
        if self.element.password:
            return
        self.fields["text"] = forms.CharField(
            label="Other text",
            required=False,
            strip=False,
            max_length=MAX_TEXT_CHARS,
            widget=forms.Textarea({"rows": 2, "dir": "auto", "data-chooses": OTHER_TEXT}),
            help_text="It is recorded, so never a password. Any example value in it changes with each run.",
        )
        if any(_meanings_of(value) for _, value in self.lesson.examples):
            self.fields["spelling"] = forms.CharField(
                label="As this box wants it (optional)",
                required=False,
                max_length=dates.MAX_CHARS,
                widget=forms.TextInput({"autocomplete": "off", "class": "seldom"}),
                help_text="For an input that is a date or a sum, such as 18.12.2026 for 2026-12-18.",
            )

    def clean(self) -> dict[str, Any]:
        if not self.errors and (spelling := self.cleaned_data.get("spelling")):
            if not self.meaning():
                self.add_error("spelling", "This is for an input. Choose one above, or leave this empty.")
            elif not _meanings_of(spelling) & _meanings_of(self._example()):
                self.add_error("spelling", f"That is not the same date or sum as “{self._example()}”.")
        return self.cleaned_data

    def meaning(self) -> str:
        what: str = self.cleaned_data["what"]
        return what if what.startswith(INPUT) else ""

    def action(self) -> Action:
        given, typing = self.cleaned_data, {"name": "type", "element": self.element.number}
        if given["what"].startswith("secret:"):
            return typing | {"secret": given["what"].removeprefix("secret:")}
        text = (given.get("spelling") or self._example()) if self.meaning() else given["text"]
        return typing | {"text": text.replace("\r\n", "\n")}

    def _example(self) -> str:
        return str(dict(self.lesson.examples)[self.meaning().removeprefix(INPUT)])


class ChooseMove(OnElement):
    verb = "Tap it"
    advice = "If it stands for an input, each run taps the one for its own row."

    def offer(self) -> None:
        self.title = f"Tap “{name_of(self.element)}”"
        likeliest = next((f"{INPUT}{name}" for name in inputs_shown_by(self.element, self.lesson)), None)
        choices = self._inputs() | {ALWAYS_THE_SAME: "No input: every run taps this very one"}
        self.fields["what"] = self._one_of("It stands for", choices, likeliest)

    def meaning(self) -> str:
        return "" if self.cleaned_data["what"] == ALWAYS_THE_SAME else str(self.cleaned_data["what"])

    def action(self) -> Action:
        return {"name": "tap", "element": self.element.number}


class ResultMove(OnElement):
    title = "Bring back a value"
    verb = "Bring it back"
    advice = "Each run reads it from this place on the screen."

    def offer(self) -> None:
        values = {str(place): Truncator(value).chars(300) for place, value in enumerate(values_in(self.element))}
        self.fields["value"] = self._one_of("Value", values, "0")
        # A further example brings back what the routine already does.
        known = self.lesson.routine.latest.program.results if self.lesson.routine else ()
        pointed = {name for name, _, _ in self.lesson.results}
        name, kind = next((result for result in known if result[0] not in pointed), ("", "text"))
        self.fields["name"] = forms.CharField(
            label="Call it",
            initial=name,
            max_length=result_columns.MAX_NAME_CHARS,
            widget=forms.TextInput({"autocomplete": "off"}),
            help_text="It becomes a column of a batch's results.",
        )
        self.fields["kind"] = forms.ChoiceField(label="It is", choices=KINDS.items(), initial=kind)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        given = self.cleaned_data
        columns = [*([name, kind] for name, kind, _ in self.lesson.results), [given["name"], given["kind"]]]
        try:
            given["name"] = result_columns.parse(result_columns.spell(columns))[-1][0]
            self._read(self._text(), given["kind"])
        except Refusal as refusal:
            self.add_error("name", f"{refusal.message} Choose another name, or remove a value first.")
        except Unsure as unsure:
            shown = Truncator(self._text()).chars(80)
            self.add_error("kind", f"“{shown}” {unsure}, so a run would stop here. Bring it back as text.")
        return given

    def _read(self, text: str, kind: str) -> None:
        """Raise `Unsure` unless it is of that type. The screen's other values may settle how it is written."""
        beside = [value for element in self.screen.elements for value in values_in(element)]
        if kind == "number":
            figures.read_figure(text, figures.mark_used_in([text]) or figures.mark_used_in(beside))
        elif kind == "date":
            dates.read_date(text, dates.order_used_in([text]) or dates.order_used_in(beside))

    def _text(self) -> str:
        return values_in(self.element)[int(self.cleaned_data["value"])]

    def action(self) -> Action:
        return {"name": "read", "element": self.element.number}

    def write_down(self, lesson: Lesson) -> None:
        name = self.cleaned_data["name"]
        lesson.results = [*(r for r in lesson.results if r[0] != name), [name, self.cleaned_data["kind"], self._text()]]


class NotFoundMove(MoveForm):
    title = "The record does not exist"
    verb = "Finish as not found"
    advice = "A run that meets this screen skips its row, and the batch goes on."

    def offer(self) -> None:
        words = {str(e.number): name_of(e) for e in self.screen.elements if e.role == "text" and e.label}
        self.fields["words"] = self._one_of("Which words say so?", {NO_WORDS: "None: it is just not listed"} | words)

    def action(self) -> Action:
        finish = {"name": "finish", "success": True, "summary": "The record does not exist."}
        if (words := self.cleaned_data["words"]) == NO_WORDS:
            return finish
        return {"name": "read", "element": int(words), "then": [finish]}

    def write_down(self, lesson: Lesson) -> None:
        lesson.not_found = True


class LoginMove(MoveForm):
    title = "Ask for a login"
    verb = "Ask for it"
    advice = (
        "You give the values on the next page, and then choose where each is typed. The routine never holds them: "
        "it asks again whenever the app does."
    )

    def offer(self) -> None:
        boxes = [element for element in self.screen.elements if element.role == "field"][:MAX_FIELDS]
        labels = [box.label[:MAX_NAME_CHARS] or ("Password" if box.password else "User name") for box in boxes]
        self.labels = {column_key(label)[:MAX_NAME_CHARS]: label for label in labels}
        if self.labels:
            self.fields["wanted"] = forms.MultipleChoiceField(
                label="What to ask for",
                choices=self.labels.items(),
                initial=list(self.labels),
                widget=forms.CheckboxSelectMultiple,
                error_messages={"required": "Tick at least one."},
            )
        else:
            self.advice = "This screen has no box to type in, so a person will be asked to log in on the phone itself."

    def action(self) -> Action:
        app = self.screen.apps.get(self.screen.app) or self.screen.app
        if not self.labels:
            return {"name": "ask", "control_type": "need_login", "question": f"Log in to {app} on the phone."}
        fields = [{"name": name, "label": self.labels[name]} for name in self.cleaned_data["wanted"]]
        question = f"{app} needs a login."
        return {"name": "ask", "control_type": "need_login_details", "question": question, "fields": fields}


class AppMove(MoveForm):
    title = "Open an app"
    verb = "Open it"

    def offer(self) -> None:
        apps = [(package, name or package) for package, name in self.screen.apps.items()]
        self.fields["app"] = forms.ChoiceField(label="App", choices=sorted(apps, key=lambda app: app[1].casefold()))
        self.fields["restart"] = forms.BooleanField(
            label="Close it first, so that every run begins on the same screen", required=False, initial=True
        )

    def action(self) -> Action:
        return {"name": "open_app", "app": self.cleaned_data["app"], "restart": self.cleaned_data["restart"]}


class LinkMove(MoveForm):
    title = "Open a link"
    verb = "Open it"

    def offer(self) -> None:
        self.fields["url"] = forms.CharField(
            label="Link",
            widget=forms.TextInput({"inputmode": "url", "autocomplete": "off", "placeholder": "https://example.com/"}),
            help_text="A web address, or an app's link. It is recorded, so it must hold no password or key.",
        )

    def clean_url(self) -> str:
        try:
            checked(self.action() | {"effect": "none"})
        except ValueError as problem:
            raise forms.ValidationError(f"That cannot be opened: {str(problem).partition('url: ')[2]}.") from None
        return str(self.cleaned_data["url"])

    def action(self) -> Action:
        return {"name": "open_link", "url": self.cleaned_data["url"]}


MOVES: dict[str, type[MoveForm]] = {
    "type": TypeMove,
    "choose": ChooseMove,
    "result": ResultMove,
    "not-found": NotFoundMove,
    "login": LoginMove,
    "app": AppMove,
    "link": LinkMove,
}
