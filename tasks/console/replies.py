"""Replies that tell why a form was refused."""

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def problems(request: HttpRequest, *sentences: object) -> HttpResponse:
    """The reply to a refused form. It goes beside the inputs, which keep what was typed and are never sent back."""
    return render(request, "console/problems.html", {"problems": sentences})


def form_problems(request: HttpRequest, form: Form) -> HttpResponse:
    by_field = (f"{field.label}: {error}" for field in form for error in field.errors)
    return problems(request, *form.non_field_errors(), *by_field)
