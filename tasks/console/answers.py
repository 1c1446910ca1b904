"""The form that fits a handoff, and the answer that it makes."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from devices.consent import exact_acknowledgement
from devices.protocol import AnswerKind
from tasks.lifecycle import MAX_TEXT_CHARS, Actor, Answer, remembering_scopes
from tasks.models import ControlType, Handoff

# A browser would fill any other kind of masked input with the reviewer's own Handrail password.
UNREMEMBERED = {"autocomplete": "one-time-code", "autocapitalize": "off", "spellcheck": "false"}
_REMEMBER_FOR = {"phone": "For this phone", "pool": "For every phone of the pool"}


def _secret(label: str, *, masked: bool = True) -> forms.CharField:
    widget = (forms.PasswordInput if masked else forms.TextInput)(UNREMEMBERED)
    return forms.CharField(label=label, widget=widget, required=False, strip=False, max_length=MAX_TEXT_CHARS)


def _prose(label: str) -> forms.CharField:
    return forms.CharField(label=label, widget=forms.Textarea({"rows": 2}), required=False, max_length=MAX_TEXT_CHARS)


def _remember(scopes: Sequence[str], place: str) -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Remember this login",
        choices=[("", "No"), *((scope, _REMEMBER_FOR[scope]) for scope in scopes)],
        required=False,
        help_text=f"Handrail then answers in your name when {place} asks again. It replaces the login stored there, "
        "and nobody can read it back.",
    )


class AnswerForm(forms.Form):
    """The inputs that a handoff asks for. Once bound it holds secrets, so only its errors may be shown."""

    choice = forms.ChoiceField(choices=[(name, name) for name in ("send", "approve", "decline", "done")])

    def __init__(self, actor: Actor, handoff: Handoff, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.handoff = handoff
        self.confirms = handoff.control_type == ControlType.NEEDS_CONFIRMATION
        # Numbered, since the names come from a model and could be anything.
        self.asked = {f"field_{index}": asked for index, asked in enumerate(handoff.fields)}
        for key, asked in self.asked.items():
            self.fields[key] = _secret(asked["label"])
        if not handoff.takes_secret_text:
            self.fields["text"] = _prose("Note (optional)" if self.confirms else "Your answer")
            if self.confirms and handoff.task.job.runs_a_program:
                self.fields["text"].help_text = "For the record only. If something should change, decline."
        elif not self.asked:
            is_captcha = handoff.control_type == ControlType.CAPTCHA
            self.fields["text"] = _secret("What it says", masked=False) if is_captcha else _secret("Password or code")
        if (login := handoff.login_request) and (scopes := remembering_scopes(actor, handoff, handoff.task.device)):
            self.fields["remember"] = _remember(scopes, login.site or login.app)
        if not self.confirms:
            self.inputs()[0].field.widget.attrs["autofocus"] = True

    def inputs(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("choice", "remember")]

    @property
    def masks(self) -> bool:
        return any(isinstance(field.widget, forms.PasswordInput) for field in self.fields.values())

    def clean(self) -> dict[str, Any]:
        choice = self.cleaned_data.get("choice")
        # Sent as plain text, a note that reads "ok" would approve.
        if choice == ("send" if self.confirms else "approve"):
            raise forms.ValidationError("That kind of answer does not fit this question. Reload the page.")
        # Such a question says to answer "done", which must not be typed into the phone as a password.
        if choice == "send" and self.handoff.takes_secret_text and (meaning := exact_acknowledgement(self._text)):
            choice = self.cleaned_data["choice"] = "done" if meaning == "by_hand" else "decline"
        if choice != "send" and self.cleaned_data.get("remember"):
            raise forms.ValidationError(
                "Only a login that you send from here can be remembered. Send it, or set “Remember this login” to No."
            )
        if choice == "send" and not self.errors and not (self._text.strip() or self._values):
            raise forms.ValidationError("Type an answer first.")
        return self.cleaned_data

    def answer(self) -> Answer:
        # What was half typed into a secret input goes nowhere unless the reviewer sends it.
        note = "" if self.handoff.takes_secret_text else self._text
        match self.cleaned_data["choice"]:
            case "approve":
                return Answer(note, approved=True, fields=self._values)
            case "decline":
                return Answer(note, approved=False)
            case "done":
                # Never an approval, or the agent would pay for what the reviewer has just paid for.
                return Answer(note, kind="by_hand")
        kind: AnswerKind = "fields" if self._values else "text"
        return Answer(self._text, fields=self._values, kind=kind, remember=self.cleaned_data.get("remember") or None)

    @property
    def _text(self) -> str:
        return str(self.cleaned_data.get("text", ""))

    @property
    def _values(self) -> dict[str, str]:
        return {asked["name"]: value for key, asked in self.asked.items() if (value := self.cleaned_data.get(key))}
