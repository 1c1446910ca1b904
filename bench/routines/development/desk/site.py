# mypy: disable-error-code="import-not-found"
"""django-helpdesk, a ticket tracker, in French."""

from datetime import UTC, datetime, time
from typing import Any

from django.contrib.auth import get_user_model
from django.urls import include, path

from bench.routines import cast, django_site


def seed(clerk: Any) -> None:
    from helpdesk.models import Queue, Ticket

    queues = [Queue.objects.create(title=team, slug=cast.slug(team)) for team in cast.TEAMS]
    agents = [
        get_user_model().objects.create(username=cast.slug(person), is_staff=True)
        for person in sorted(cast.PEOPLE)[:12]
    ]
    titles = [*(f"Retour {goods}" for goods in cast.GOODS), *(f"Facture {number}" for number in cast.REFERENCES)]
    for number, title in enumerate(titles):
        Ticket.objects.create(
            title=title,
            queue=queues[number * number % 97 % len(queues) if number >= len(queues) * 2 else number % len(queues)],
            submitter_email=cast.email(cast.PEOPLE[number % len(cast.PEOPLE)]),
            description="Merci de traiter cette demande.",
            priority=1 + number * 7 % 5,
            assigned_to=agents[number % 12] if number % 3 else None,
            due_date=datetime.combine(cast.day(title, 2027), time(), UTC),
        )


if __name__ == "__main__":
    django_site.configure(
        ["helpdesk", "rest_framework", "django.contrib.sites"],
        LANGUAGE_CODE="fr",
        SITE_ID=1,
        LOGIN_URL="/login/",
        LOGIN_REDIRECT_URL="/dashboard/",
        HELPDESK_TEAMS_MODE_ENABLED=False,
        HELPDESK_REDIRECT_TO_LOGIN_BY_DEFAULT=True,
    )
    django_site.urlpatterns += [path("", include("helpdesk.urls", namespace="helpdesk"))]
    django_site.main(seed)
