"""A pool's standing notes for the planner."""

from typing import Any

from django import forms
from django.contrib import admin
from django.utils.text import Truncator

from tasks.admin.base import PoolFilter, PoolScopedAdmin
from tasks.models import PoolNote
from tasks.models.note import MAX_NOTES

SHOWN_CHARS = 120


class NoteForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_pool(self) -> Any:
        pool = self.cleaned_data["pool"]
        if pool.notes.exclude(pk=self.instance.pk).count() >= MAX_NOTES:
            raise forms.ValidationError(f"A pool may have {MAX_NOTES} notes. Delete one first.")
        return pool


@admin.register(PoolNote)
class NoteAdmin(PoolScopedAdmin):
    staff_may = {"view", "add", "change", "delete"}
    form = NoteForm
    fields = ["pool", "app", "text"]
    list_display = ["__str__", "pool", "beginning"]
    list_filter = [PoolFilter]
    list_select_related = ["pool"]

    @admin.display(description="text")
    def beginning(self, note: PoolNote) -> str:
        return Truncator(note.text).chars(SHOWN_CHARS)
