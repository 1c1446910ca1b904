# mypy: disable-error-code="import-not-found"
"""Wagtail, a content management system, in German."""

from typing import Any

from django.contrib.auth import get_user_model
from django.urls import include, path

from bench.routines import cast, django_site

PARTS = ["contrib.redirects", "embeds", "sites", "users", "snippets", "documents", "images", "search", "admin"]


def seed(clerk: Any) -> None:
    from wagtail.contrib.redirects.models import Redirect
    from wagtail.models import Page

    for person in cast.PEOPLE:
        first, last = person.split()
        get_user_model().objects.create(
            username=cast.slug(person), first_name=first, last_name=last, email=cast.email(person)
        )
    home = Page.objects.get(depth=2)
    for number, team in enumerate(cast.TEAMS):
        section = home.add_child(instance=Page(title=team, slug=cast.slug(team)))
        for goods in (cast.GOODS * 2)[number * 2 :][: 2 + number * 5 % 13]:
            section.add_child(instance=Page(title=goods, slug=cast.slug(goods)))
    for goods in cast.GOODS:
        Redirect.add_redirect(f"/shop/{cast.slug(goods)}", home)


if __name__ == "__main__":
    django_site.configure(
        [*(f"wagtail.{part}" for part in PARTS), "wagtail", "modelcluster", "taggit", "django_filters"],
        LANGUAGE_CODE="de",
        WAGTAIL_SITE_NAME="Intranet",
        WAGTAILADMIN_BASE_URL="http://cms.localhost",
        WAGTAILADMIN_PERMITTED_LANGUAGES=[("de", "Deutsch")],
        WAGTAIL_ENABLE_UPDATE_CHECK=False,
        WAGTAIL_GRAVATAR_PROVIDER_URL=None,
    )
    django_site.urlpatterns += [path("admin/", include("wagtail.admin.urls")), path("", include("wagtail.urls"))]
    django_site.main(seed)
