"""The site's addresses."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

handler500 = "tasks.outages.server_error"

urlpatterns = [
    path("v1/", include("tasks.urls")),
    path("admin/login/", RedirectView.as_view(pattern_name="console:login", query_string=True)),  # one login page
    path("admin/", admin.site.urls),
    path("", include("tasks.oauth.urls")),
    path("", include("tasks.batches.urls")),
    path("", include("tasks.audit.urls")),
    path("guard-rules/", include("tasks.rules.urls")),
    path("routines/", include("tasks.routines.pages.urls")),
    path("", include("tasks.console.urls")),
    path("", include("tasks.signin.urls")),
]
